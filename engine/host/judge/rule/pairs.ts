// The evidence in interleaved readings of two trees. It rests on the difference within each pair,
// so a slow spell cancels, and a spike or a spell's edge spoils one pair, which is set aside.

import type { Noise } from "./state.ts";
import {
  allEqual,
  choose,
  deviations,
  mean,
  median,
  scatter,
  SPIKE_DEVIATIONS,
  tCritical,
  tTail,
  withinReach,
} from "./statistics.ts";
import type { Measuring, NoiseSettings, Side, Verdict } from "../../../journal/noise_types.ts";

/** A part of a trial: it yields the side to read, and is sent the score. */
export type Stage<Result> = Generator<Side, Result, number>;
export type Finding = Pick<Verdict, "reason" | "effect" | "estimate"> & Partial<Verdict>;

export type Pair = Record<Side, number>;

/** Values closer than this, relative to their size, differ only by floating-point rounding. */
export const ROUNDING = 1e-13;

/** A pair is never a spike within this many of the run's standard deviations of a difference. */
const SPIKE_SDS = 4;

/** The run's noise counts for no more than this, so that a candidate's own soon outweighs it. */
const MAX_POOLED_DF = 12;

export function directionSign({ direction }: Pick<Measuring, "direction">): number {
  return direction === "higher" ? 1 : -1;
}

/** The side of reading `index`: AB BA BA AB and so on (Thue-Morse), which cancels drift. */
export function sideAt(index: number): Side {
  let ones = 0;
  for (let rest = index; rest > 0; rest >>= 1) ones += rest & 1;
  return ones % 2 ? "candidate" : "best";
}

/** The whole pairs in `scores`, which were taken in the order of `sideAt`. */
export function inPairs(scores: number[]): Pair[] {
  return Array.from({ length: scores.length >> 1 }, (_, i) => {
    const [first, second] = [scores[2 * i], scores[2 * i + 1]];
    return sideAt(2 * i) === "best"
      ? { best: first, candidate: second }
      : { best: second, candidate: first };
  });
}

export function sideReadings(side: Side, pairs: Pair[]): number[] {
  return pairs.map((pair) => pair[side]);
}

export interface Estimate {
  effect: number;
  /** The effect's standard error; zero when each side repeated itself exactly. */
  error: number;
  df: number;
}

export interface Evidence extends Estimate {
  /** The pairs that the estimate rests on. */
  steady: Pair[];
}

/** Weighs two or more pairs, with the help of what the run knows of its `noise`. */
export function weigh(pairs: Pair[], sign: number, noise: Noise = { sd: 0, df: 0 }): Evidence {
  const gainIn = ({ best, candidate }: Pair) => sign * (candidate - best);
  const typical = (side: Side) => median(deviations(sideReadings(side, pairs)));
  const reach = Math.max(
    SPIKE_DEVIATIONS * Math.hypot(typical("best"), typical("candidate")),
    SPIKE_SDS * Math.SQRT2 * noise.sd,
  );
  const steady = withinReach(pairs, pairs.map(gainIn), reach);
  const gains = steady.map(gainIn);
  const ownDf = gains.length - 1;
  const own = scatter(gains) / ownDf;

  // The pool may raise the variance but never lower it, and a noisier candidate discredits it.
  const known = 2 * noise.sd ** 2;
  const trust = own > 2 * known ? 2 * known / own : 1;
  const lentDf = Math.min(noise.df, MAX_POOLED_DF) * trust;
  const df = ownDf + lentDf;
  const variance = Math.max(own, (own * ownDf + known * lentDf) / df, coarseness(pairs));
  return { effect: mean(gains), error: Math.sqrt(variance / gains.length), df, steady };
}

/** Readings of a coarse judge agree by luck, so a difference varies by at least half a step. */
function coarseness(pairs: Pair[]): number {
  const sides = [sideReadings("best", pairs), sideReadings("candidate", pairs)];
  if (sides.every(allEqual)) return 0;
  const sorted = sides.flat().toSorted((a, b) => a - b);
  const steps = sorted.slice(1).map((value, i) => value - sorted[i])
    .map((step, i) => step > Math.abs(sorted[i]) * ROUNDING ? step : Infinity);
  const step = Math.min(...steps);
  return step === Infinity ? 0 : (step / 2) ** 2;
}

/** The chance of an estimate this far above `margin` when the true effect is on it. */
export function chanceAbove({ effect, error, df }: Estimate, margin: number): number {
  const isRounding = Math.abs(effect - margin) <= Math.abs(margin) * 1e-9;
  return isRounding ? 1 : tTail((effect - margin) / error, df);
}

/** The 95% interval: a little wider than Student's, because readings stop when they look sure. */
export function confidenceInterval({ effect, error, df }: Estimate): [number, number] {
  const reach = tCritical(0.018, df) * error;
  return [effect - reach, effect + reach];
}

/**
 * The highest chance that a judge flipping between two values gives the good one to `good` readings
 * and the bad one to `bad`, in all but `spoilt` of `pairs`. No agreement proves more than that.
 */
export function coinChance(good: number, bad: number, pairs: number, spoilt: number): number {
  const bias = good / (good + bad);
  return choose(pairs, spoilt) * bias ** good * (1 - bias) ** bad;
}

/** The level for each look, one a pair. Looks share most readings, so their cost grows slowly. */
export function levelPerLook({ max_pairs }: NoiseSettings, alpha: number): number {
  return alpha / (1 + Math.log2(Math.max(max_pairs - 2, 1)));
}
