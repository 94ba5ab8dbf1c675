import { trimmedMean } from "./statistics.ts";
import type { NoiseRule, NoiseState, TimedScore, Verdict } from "../../../journal/noise_types.ts";

/** How often to measure a baseline, so that one lucky reading does not set the bar. */
export const BASELINE_READINGS = 5;

const REMEMBERED_READINGS = 12;

/** A run of unknown length gives its first tested candidate one part in this many. */
const OPEN_ENDED_HORIZON = 10;

export function latest(readings: TimedScore[]): TimedScore[] {
  return readings.slice(-REMEMBERED_READINGS);
}

/**
 * Starts a run, or a new segment of one: the alpha already spent stays spent. With no scores
 * (`skip_baseline`) nothing is screened out until a block has measured the best.
 */
export function withBaseline(state: NoiseState | undefined, scores: number[]): NoiseState {
  const { spent, tested, clock } = state ?? { spent: 0, tested: 0, clock: 0 };
  const best = latest(scores.map((score, i) => ({ at: clock + i, score })));
  return { spent, tested, clock: clock + scores.length, best };
}

/** Makes a kept candidate the best. */
export function promote(state: NoiseState, kept: Pick<Verdict, "fresh">): NoiseState {
  return { ...state, best: kept.fresh };
}

/** The best's score, from its latest readings. */
export function bestEstimate(state: NoiseState): number | null {
  return state.best.length ? trimmedMean(state.best.map(({ score }) => score)) : null;
}

/**
 * The alpha for the next tested candidate. It is always a fraction of what is left, so the total
 * stays under `alpha` however long the run gets, and a resumed run still has some to spend.
 */
export function alphaShare(rule: NoiseRule, { spent, tested }: NoiseState): number {
  const parts = rule.remaining === undefined || rule.remaining === Infinity
    ? OPEN_ENDED_HORIZON + tested
    : Math.max(rule.remaining, 1) + 1 + tested / 2;
  return Math.max(rule.alpha - spent, 0) / parts;
}
