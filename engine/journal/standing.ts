// What a run has achieved, read from its fold. Pure, and runs in a browser too.

import type { LoopState, Segment } from "./loop_state.ts";
import type { RunState } from "./state.ts";
import { gainOf } from "./keep_rule.ts";

/** A holdout that gains less than this share of the judge's relative gain does not follow. */
const FOLLOWS = 0.5;

export interface Gain {
  baseline: number | null;
  best: number | null;
  /** Positive is better. Null if either score is. */
  gain: number | null;
}

export interface Standing extends Gain {
  keeps: number;
  solved: boolean;
  /** The best beats the baseline. */
  improved: boolean;
  /** Present once the holdout has measured the best. */
  holdout?: Gain & { follows: boolean; note?: string };
}

/** Of the latest segment, since scores compare only within one. */
export function standingOf({ segments, start, noise }: LoopState): Standing | undefined {
  const segment = segments.at(-1);
  if (!segment) return;
  const { baseline, keeps, holdout } = segment;
  const best = keeps.at(-1) ?? baseline;
  const between = (baseline: number | null, best: number | null): Gain => ({
    baseline,
    best,
    gain: baseline === null || best === null ? null : gainOf(start!.direction!, best, baseline),
  });
  const seen = between(baseline.score, best.score);
  // A keep under the noise rule is a gain even where drift makes the scores look otherwise.
  const improved = keeps.length > 0 && best.score !== null &&
    (noise !== undefined || seen.gain === null || seen.gain > 0);
  const standing = { ...seen, keeps: keeps.length, solved: best.solved, improved };
  if (!holdoutIsCurrent(segment)) return standing;
  const hidden = between(holdout.baseline?.score ?? null, holdout.best!.score);
  const note = holdout.best!.note ?? holdout.baseline?.note;
  return { ...standing, holdout: { ...hidden, follows: follows(hidden, seen), note } };
}

/** 2 if the run escalated, 0 if it gained or solved something or completed its task, else 1. */
export function exitCodeOf({ shutdown, loop, start }: RunState): number {
  const outcome = shutdown?.outcome;
  if (outcome === "escalated") return 2;
  if (outcome === "error") return 1;
  if (start?.lane === "task") return outcome === "finished" || outcome === "budget" ? 0 : 1;
  const standing = standingOf(loop);
  return standing?.improved || loop.segments.at(-1)?.keeps.some(({ solved }) => solved) ? 0 : 1;
}

function holdoutIsCurrent({ holdout, keeps }: Segment): boolean {
  return holdout.best !== undefined && holdout.best.commit === keeps.at(-1)?.commit;
}

function follows(hidden: Gain, seen: Gain): boolean {
  if (hidden.best === null) return false;
  if (hidden.gain === null) return true;
  if (seen.gain === null || seen.gain <= 0) return hidden.gain >= 0;
  if (hidden.gain <= 0) return false;
  // The two judges may use different units, so gains compare as shares of their own scores.
  const share = ({ gain, baseline, best }: Gain) =>
    gain! / Math.max(Math.abs(baseline!), Math.abs(best!));
  return share(hidden) >= FOLLOWS * share(seen);
}

/** The size of a gain against the baseline, as `12.5%`. Nothing for a baseline of zero. */
export function gainShare({ baseline, gain }: Gain): string | undefined {
  if (!baseline || gain === null) return;
  return `${Number((100 * Math.abs(gain / baseline)).toPrecision(3))}%`;
}
