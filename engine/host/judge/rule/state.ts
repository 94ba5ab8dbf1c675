// What the rule carries between candidates. It stays bounded plain JSON, and a state without
// `exact` or `jitter` is that of a noisy judge whose noise is known only from the best's readings.

import { allEqual, mean, median, sum, withoutSpikes } from "./statistics.ts";
import type {
  Measuring,
  NoiseRule,
  NoiseSettings,
  NoiseState,
  TimedScore,
  Verdict,
} from "../../../journal/noise_types.ts";

export const DEFAULT_NOISE: NoiseSettings = { alpha: 0.05, max_pairs: 20 };

/** How often to measure a noisy baseline, so that one lucky reading does not set the bar. */
const BASELINE_READINGS = 5;

/**
 * Equal readings that pass for exact. A judge that is lucky with chance p then fakes a keep with
 * chance p(1 - p)^7, which is under 5% for every p. Many digits prove nothing: 5/6 has them.
 */
const EXACT_BASELINE_READINGS = 6;

const REMEMBERED_READINGS = 16;
const REMEMBERED_JITTER = 40;

/** Noise may scale with the score, so a keep that moves it by this share empties the pool. */
const NEW_LEVEL = 0.2;

/** Nor does a tree that far off add to the pool, unless noise could explain the distance. */
const SAME_LEVEL_SDS = 5;

/** The first tested candidate gets at least one part in this many of `alpha`. */
const HORIZON = 8;

export function scoresIn(readings: TimedScore[]): number[] {
  return readings.map(({ score }) => score);
}

export function latest(readings: TimedScore[]): TimedScore[] {
  return readings.slice(-REMEMBERED_READINGS);
}

/** Whether a baseline that has given `scores` must be read again. */
export function needsBaselineReading(rule: Pick<Measuring, "exact">, scores: number[]): boolean {
  if (rule.exact) return scores.length < 1;
  const mayBeExact = rule.exact === undefined && allEqual(scores);
  return scores.length < (mayBeExact ? EXACT_BASELINE_READINGS : BASELINE_READINGS);
}

/**
 * Opens a series: the alpha already spent stays spent, and what was known of the noise is
 * forgotten. With no scores (`skip_baseline`) the first trial measures the baseline.
 */
export function withBaseline(state: NoiseState | undefined, scores: number[]): NoiseState {
  const { spent, tested, clock } = state ?? { spent: 0, tested: 0, clock: 0 };
  const best = latest(scores.map((score, i) => ({ at: clock + i, score })));
  const [exact, jitter] = [allEqual(scores), pooled([], scores)];
  return { spent, tested, clock: clock + scores.length, best, exact, jitter };
}

/** Whether the judge is taken for exact: by the user's word, or as nothing has disagreed yet. */
export function isExact(rule: Pick<Measuring, "exact">, state: NoiseState | undefined): boolean {
  return rule.exact ?? state?.exact ?? false;
}

/** Makes a kept candidate the best. */
export function promote(state: NoiseState, kept: Pick<Verdict, "fresh">): NoiseState {
  const next = { ...state, best: kept.fresh };
  const [before, after] = [bestEstimate(state) ?? 0, bestEstimate(next) ?? 0];
  const moved = Math.abs(after - before) > NEW_LEVEL * Math.abs(before);
  return moved ? { ...next, jitter: pooled([], scoresIn(kept.fresh)) } : next;
}

/** The best's score, from its latest readings. */
export function bestEstimate(state: NoiseState): number | null {
  return state.best.length ? mean(withoutSpikes(scoresIn(state.best))) : null;
}

/** `jitter` with that of some more readings of one tree, taken close together. */
export function pooled(jitter: number[], scores: number[]): number[] {
  const steady = withoutSpikes(scores);
  const distances = steady.slice(1).map((score, i) => Math.abs(score - steady[i]));
  return [...jitter, ...distances].slice(-REMEMBERED_JITTER);
}

/** The pool after a trial that took these readings of each side. */
export function jitterAfter(state: NoiseState, best: number[], candidate: number[]): number[] {
  const [jitter, level] = [jitterIn(state), bestEstimate(state) ?? 0];
  const reach = Math.max(NEW_LEVEL * Math.abs(level), SAME_LEVEL_SDS * noiseIn(jitter).sd);
  const isAlike = Math.abs(median(candidate) - level) <= reach;
  return pooled(pooled(jitter, isAlike ? candidate : []), best);
}

export function jitterIn(state: NoiseState): number[] {
  return state.jitter ?? pooled([], scoresIn(state.best));
}

/** The standard deviation of one reading, and the degrees of freedom behind it. */
export interface Noise {
  sd: number;
  df: number;
}

export function noiseIn(jitter: number[]): Noise {
  const sorted = jitter.toSorted((a, b) => a - b);
  // Spikes among too few readings to be seen as such show here, far above the upper quartile.
  const reach = 4 * sorted[Math.floor((jitter.length - 1) * 0.75)] || Infinity;
  const usual = jitter.filter((distance) => distance <= reach);
  const variance = sum(usual.map((distance) => distance ** 2)) / 2 / Math.max(usual.length, 1);
  // Neighbouring distances share a reading.
  return { sd: Math.sqrt(variance), df: usual.length * 0.75 };
}

/**
 * The alpha for the next tested candidate. It is always a fraction of what is left, so the total
 * stays under `alpha` however long the run gets, and a resumed run still has some to spend.
 */
export function alphaShare(rule: NoiseRule, { spent, tested }: NoiseState): number {
  const planned = Math.max(rule.remaining ?? Infinity, 1);
  return Math.max(rule.alpha - spent, 0) / (Math.min(planned + 2, HORIZON) + tested);
}
