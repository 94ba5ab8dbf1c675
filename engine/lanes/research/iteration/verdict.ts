import type { LoopRow } from "../../../journal/loop_events.ts";
import { beats, type Directions } from "../../../journal/keep_rule.ts";
import type { Reading } from "../../../host/judge/reading.ts";
import type { NoiseState, TimedScore } from "../../../journal/noise_types.ts";

/** The output of `decide`. */
export interface Verdict
  extends Pick<LoopRow, "reason" | "effect" | "interval" | "pairs" | "unfit"> {
  keep: boolean;
  /** With a noisy judge its score is an estimate from repeated readings. */
  reading?: Reading;
  /** The files that were measured. */
  tree: string;
  /** The noise rule's state after the trial, and the readings that a keep makes the best's. */
  noise?: NoiseState;
  fresh?: TimedScore[];
}

/** Sorts an iteration's keeps, best first. Under drift only effects compare, not scores. */
export function byMerit(rule: Directions, a: Verdict, b: Verdict): number {
  const [first, second] = [a.reading!, b.reading!];
  if (first.solved !== second.solved) return first.solved ? -1 : 1;
  if (a.effect !== undefined && b.effect !== undefined) return b.effect - a.effect;
  return Number(beats(rule, second, first)) - Number(beats(rule, first, second));
}
