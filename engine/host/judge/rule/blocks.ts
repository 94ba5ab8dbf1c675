// The evidence in interleaved readings. Here a higher value is always better.

import { mean, scatter, sum, tTail } from "./statistics.ts";
import type { Side } from "../../../journal/noise_types.ts";

export const BLOCK_SIZE = 4;

/** Values closer than this, relative to their size, differ only by floating-point rounding. */
const ROUNDING = 1e-13;

/**
 * The side of block reading `index`: ABBA, BAAB, BAAB, ABBA and so on (the Thue-Morse sequence).
 * Each block cancels linear drift, and each pair of blocks cancels its curvature too.
 */
export function sideAt(index: number): Side {
  let ones = 0;
  for (let rest = index; rest > 0; rest >>= 1) ones += rest & 1;
  return ones % 2 ? "candidate" : "best";
}

export interface Evidence {
  effect: number;
  /** The effect's standard error; zero when each side repeated itself exactly. */
  error: number;
  df: number;
  /** The chance of evidence this strong from a no-op. */
  p: number;
  /** The lowest `p` that this many readings could have given. */
  pFloor: number;
}

/** Weighs whole blocks of `values`. `earlier` holds the best's readings from before them. */
export function weigh(values: number[], earlier: number[]): Evidence {
  const blocks = Array.from({ length: values.length / BLOCK_SIZE }, (_, i) => {
    const [a, b, c, d] = values.slice(i * BLOCK_SIZE, (i + 1) * BLOCK_SIZE);
    const sign = sideAt(i * BLOCK_SIZE) === "best" ? 1 : -1;
    // Both have the variance of one reading, and linear drift moves neither.
    return { gain: sign * (b - a + (c - d)) / 2, residual: (a - d + 3 * (c - b)) / Math.sqrt(20) };
  });
  const gains = blocks.map(({ gain }) => gain);
  const [best, candidate] = (["best", "candidate"] as const)
    .map((side) => values.filter((_, i) => sideAt(i) === side));
  const effect = mean(gains);
  const df = 2 * blocks.length - 1;

  const pooled = (scatter(gains) + sum(blocks.map(({ residual }) => residual ** 2))) / df;
  // Noise that wanders shows more between blocks than within them.
  const between = scatter(gains) / Math.max(blocks.length - 1, 1);
  // Readings of a coarse judge agree by luck: its noise is taken as at least half a step.
  const coarse = (smallestStep(values) / 2) ** 2;
  const exact = smallestStep(best) === 0 && smallestStep(candidate) === 0;
  const error = exact ? 0 : Math.sqrt(Math.max(pooled, between, coarse) / blocks.length);

  const worst = Math.min(...candidate);
  const beaten = earlier.every((value) => value < worst) ? earlier.length : 0;
  const pFloor = coinChance(candidate.length, best.length + beaten);
  if (smallestStep(values) === 0) return { effect: 0, error, df, p: 1, pFloor };
  const p = exact ? Number(effect <= 0) : tTail(effect / error, df);
  return { effect, error, df, p: Math.max(p, pFloor), pFloor };
}

/** The smallest gap between two different values, or zero if all are the same. */
function smallestStep(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const gaps = sorted.slice(1).map((value, i) => value - sorted[i])
    .filter((gap, i) => gap > Math.abs(sorted[i]) * ROUNDING);
  return gaps.length ? Math.min(...gaps) : 0;
}

/**
 * The highest chance that a judge flipping between two values gives the good one to all of the
 * candidate's readings and the bad one to all of the best's. No agreement proves more than that.
 */
function coinChance(good: number, bad: number): number {
  const bias = good / (good + bad);
  return bias ** good * (1 - bias) ** bad;
}
