// What a run has achieved, read from its fold. Pure, and runs in a browser too.

import { own } from "../../dsl/json.ts";
import { figure } from "../base/text/format.ts";
import { gainOver } from "./keep_rule.ts";
import type { LoopState, Segment } from "./loop_state.ts";
import type { Metrics } from "./metrics.ts";
import type { Comparison } from "./noise_types.ts";
import type { RunState } from "./state.ts";

/** A second measurement bears a gain out if it reaches this much of it, as shares of their scores. */
const BEARS_OUT = 0.5;
/** A metric that got worse by less than this share is not worth a line. */
const NOTABLE = 0.05;

export interface Gain {
  baseline: number | null;
  best: number | null;
  /** Positive is better. Null if either score is. */
  gain: number | null;
  /** The gain's 95% interval, where it comes from fresh pairs of noisy readings. */
  interval?: [number, number];
  pairs?: number;
}

export interface Standing extends Gain {
  keeps: number;
  solved: boolean;
  /** The best beats the baseline. */
  improved: boolean;
  /** Present once the holdout has measured the best. */
  holdout?: Gain & { follows: boolean; note?: string };
  /** The metrics that the gain came at the cost of. */
  worse?: { name: string; baseline: Metrics[string]; best: Metrics[string] }[];
}

/** Of the latest segment, and of those before it whose scores compare with its own. */
export function loopStanding(
  { segments, start }: LoopState,
  segment = segments.at(-1),
): Standing | undefined {
  if (!segment) return;
  const { baseline, keeps, holdout } = segment;
  const best = keeps.at(-1) ?? baseline;
  const direction = baseline.direction ?? start!.direction!;
  const between = (baseline: number | null, best: number | null): Gain => ({
    baseline,
    best,
    gain: baseline === null || best === null ? null : gainOver(direction, best, baseline),
  });
  const closing = segment.confirmation?.commit === best.commit ? segment.confirmation : undefined;
  const seen = closing && closing.comparison.finding !== "invalid"
    ? gainIn(closing.comparison)
    : between(baselineThroughKeeps(segment, direction === "higher" ? 1 : -1), best.score);
  const shown = closing
    ? closing.comparison.finding === "better"
    : seen.gain === null || seen.gain > 0;
  const worse = worsened(
    closing?.metrics.best ?? baseline.metrics,
    closing?.metrics.candidate ?? best.metrics,
  );
  const series = closing ? [segment] : unbrokenSeries(segments, segment);
  const whole = series.length > 1 ? between(series[0].baseline.score, best.score) : seen;
  const kept = series.flatMap(({ keeps }) => keeps).length;
  const standing = {
    ...whole,
    keeps: kept,
    solved: best.solved,
    improved: kept > 0 && best.score !== null && (whole === seen ? shown : whole.gain! > 0),
    ...worse.length > 0 && { worse },
  };
  if (!holdout.best || holdout.best.commit !== keeps.at(-1)?.commit) return standing;
  const { comparison, score, note = holdout.baseline?.note } = holdout.best;
  const hidden = comparison ? gainIn(comparison) : between(holdout.baseline?.score ?? null, score);
  const unproven = comparison && !comparison.exact && comparison.finding !== "better";
  return { ...standing, holdout: { ...hidden, follows: !unproven && follows(hidden, seen), note } };
}

/** The segments up to `last` that each began with exactly the score that the one before had reached. */
function unbrokenSeries(segments: Segment[], last: Segment): Segment[] {
  const before = segments[segments.indexOf(last) - 1];
  const reached = before && (before.keeps.at(-1) ?? before.baseline).score;
  const joins = before && before.baseline.score !== null && reached === last.baseline.score &&
    before.baseline.direction === last.baseline.direction &&
    before.calibration?.judge === last.calibration?.judge;
  return joins ? [...unbrokenSeries(segments, before), last] : [last];
}

/** Why a segment's keeps must not be taken as they are, if its holdout gives a reason. */
export function holdoutDoubt(loop: LoopState, segment: Segment): string | undefined {
  if (segment.keeps.length === 0 || !segment.holdout.baseline && !segment.holdout.best) return;
  const { holdout } = loopStanding(loop, segment)!;
  if (!holdout) return "the holdout has not measured the result (--resume ends with that)";
  if (holdout.follows) return;
  return holdout.gain === null && holdout.best !== null
    ? "the holdout could not compare the result with the baseline"
    : "the holdout does not follow the judge";
}

/** 2 if the run escalated, 0 if it gained or solved something or completed its task, else 1. */
export function runExitCode({ shutdown, loop, start }: RunState): number {
  const outcome = shutdown?.outcome;
  if (outcome === "escalated") return 2;
  if (outcome === "waiting") return 4;
  if (outcome === "error" || outcome === "unconfirmed") return 1;
  if (start?.lane === "task") return outcome === "finished" || outcome === "budget" ? 0 : 1;
  const solved = outcome === "solved" || loop.segments.at(-1)?.keeps.some(({ solved }) => solved);
  return solved || loopStanding(loop)?.improved ? 0 : 1;
}

export function gainIn({ best, candidate, effect, interval, pairs, exact }: Comparison): Gain {
  return {
    baseline: best,
    best: candidate,
    gain: effect,
    ...!exact && interval && { interval, pairs },
  };
}

/** Whether `again` reaches enough of `first`. The two may be in different units, or hours apart. */
export function bearsOut(again: Gain, first: Gain): boolean {
  const share = ({ baseline, best }: Gain, gain: number) =>
    gain / Math.max(Math.abs(baseline!), Math.abs(best!));
  return share(again, again.interval?.[1] ?? again.gain!) >= BEARS_OUT * share(first, first.gain!);
}

/**
 * The baseline's score on the scale of the last keep's. A noisy judge drifts, so scores from
 * different hours do not compare, but each keep knows its gain over the one before it.
 */
function baselineThroughKeeps({ baseline, keeps }: Segment, sign: number): number | null {
  const paired = keeps.every(({ effect, score }) => effect !== undefined && score !== null);
  if (!paired || baseline.score === null || keeps.length === 0) return baseline.score;
  return keeps.reduceRight((level, { score, effect }) => {
    const before = score! - sign * effect!;
    return before > 0 && score! > 0 ? level * before / score! : level - sign * effect!;
  }, keeps.at(-1)!.score!);
}

function follows(hidden: Gain, seen: Gain): boolean {
  if (hidden.best === null) return false;
  if (hidden.gain === null) return seen.gain === null;
  if (seen.gain === null || seen.gain <= 0) return hidden.gain >= 0;
  return hidden.gain > 0 && bearsOut(hidden, seen);
}

function worsened(before: Metrics = {}, after: Metrics = {}): NonNullable<Standing["worse"]> {
  return Object.entries(before).flatMap(([name, baseline]) => {
    const best = own(after, name);
    if (best?.unit !== baseline.unit) return [];
    // A metric that does not say which way is better could be memory, so any move is shown.
    const change = best.value - baseline.value;
    const loss = baseline.better ? -gainOver(baseline.better, change, 0) : Math.abs(change);
    return loss > NOTABLE * Math.abs(baseline.value) ? { name, baseline, best } : [];
  });
}

/** The size of a gain against the baseline, as `12.5%`. Nothing for a baseline of zero. */
export function gainShare({ baseline, gain }: Pick<Gain, "baseline" | "gain">): string | undefined {
  if (!baseline || gain === null) return;
  return `${Number((100 * Math.abs(gain / baseline)).toPrecision(3))}%`;
}

/** `95% interval 8.1% to 11.6%, 6 fresh pairs`, for a gain that has one. */
export function intervalText({ baseline, best, gain, interval, pairs }: Gain): string | undefined {
  if (!interval) return;
  // A time or a size cannot fall by more than all of it.
  const hasFallen = gain! > 0 && best! >= 0 && best! < baseline!;
  const [low, high] = interval.map((end) => hasFallen ? Math.min(end, baseline!) : end).map((
    gain,
  ) => (gain < 0 ? "-" : "") + (gainShare({ baseline, gain }) ?? figure(Math.abs(gain))));
  return `95% interval ${low} to ${high}, ${pairs} fresh pairs`;
}

/** Why a loop's result should not be passed on without a second look. */
export function resultDoubt(loop: LoopState, outcome?: string): string | undefined {
  return loop.segments.map((segment) => holdoutDoubt(loop, segment)).find(Boolean) ??
    (outcome === "unconfirmed" ? "the gain is not confirmed" : undefined);
}
