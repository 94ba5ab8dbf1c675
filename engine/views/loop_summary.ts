// What a loop achieved, where the result is, and what to run next. Pure.

import { formatDuration } from "../../dsl/duration.ts";
import { elapsedSecs } from "../journal/clock.ts";
import { isBaseline, isCandidate, isStillKept } from "../journal/loop_state.ts";
import type { RunState } from "../journal/state.ts";
import { blockedLines } from "../journal/blocked.ts";
import { whyEndless } from "../journal/endless.ts";
import {
  type Gain,
  gainShare,
  holdoutDoubt,
  intervalText,
  loopStanding,
} from "../journal/standing.ts";
import { changeText } from "../journal/metric_text.ts";
import { clip, figure, formatCost, formatElapsed, plural, printable } from "../base/text/format.ts";
import { frontLines } from "./search_text.ts";
import { flowStep, nextLines, type NextStep } from "./next_steps.ts";

const SHOWN_METRICS = 8;

/** Shell words that name the run, where commands would not find it by themselves. */
export interface Whereabouts {
  manifest?: string;
  stateDir?: string;
  /** The run improves one program, and no repository. */
  isTask?: boolean;
  /** On a terminal: its width, and the state folder as `flow` takes it. */
  terminal?: { columns: number; session: string };
}

/** An error's reason is left to the caller, since it belongs on stderr. */
export function summaryLines(state: RunState, where: Whereabouts): string[] {
  const { outcome, reason } = state.shutdown!;
  return [
    ...outcome === "error" ? [] : [`${outcome}: ${reason}`],
    ...standingLines(state),
    ...blockedLines(state.blocked),
    ...state.steering.map((text) =>
      `steering that no turn got, kept for a resume: ${clip(text, 200)}`
    ),
    ...nextLines(nextSteps(state, where), where.terminal?.columns),
  ].map(printable);
}

/** The scores, the tally and the result so far. */
export function standingLines(state: RunState, now?: number): string[] {
  const { loop, spent, costUnknown, maxCost, start } = state;
  const standing = loopStanding(loop);
  if (!standing) return [];
  const tried = loop.rows.filter(isCandidate);
  const kept = tried.filter(isStillKept).length;
  const ceiling = maxCost === undefined ? "" : ` of $${maxCost}`;
  const elapsed = formatElapsed(elapsedSecs(state, now));
  const { holdout, worse = [] } = standing;
  const front = frontLines(loop);
  const doubt = holdout && holdoutDoubt(loop, loop.segments.at(-1)!);
  return [
    start?.lane === "scored" && `${loop.start!.gate}: ${gainText(standing)}`,
    ...worse.slice(0, SHOWN_METRICS).map(({ name, baseline, best }) =>
      `${baseline.better ? "worse" : "also changed"}: ${name} ${changeText(baseline, best)}`
    ),
    worse.length > SHOWN_METRICS && `and ${plural(worse.length - SHOWN_METRICS, "more metric")}`,
    front.length > 0 && "front (only the best is proven; take another with adopt --candidate):",
    ...front,
    holdout && `holdout: ${gainText(holdout)}`,
    doubt && `warning: ${doubt}, so the gain may hold only for the cases that the agent could see` +
      (holdout.note ? ` (${holdout.note})` : ""),
    `kept ${kept} of ${plural(tried.length, "candidate")} in ${elapsed}, ` +
    `for ${formatCost(spent, costUnknown)}${ceiling}`,
    kept > 0 && `result: commit ${loop.head!.slice(0, 10)} in ${start?.workspace}`,
    ...loop.prLinks.map(({ url }) => `draft PR: ${url}`),
  ].flatMap((line) => line || []);
}

function gainText(standing: Gain): string {
  const { baseline, best, gain } = standing;
  if (baseline === best) return best === null ? "no score" : `${figure(best)}, as at the baseline`;
  const scores = `${figure(baseline)} -> ${figure(best)}`;
  if (gain === null) return scores;
  const size = [figure(Math.abs(gain)), gainShare(standing)].filter(Boolean).join(", ");
  return `${scores} (${gain > 0 ? "better" : "worse"} by ${
    [size, intervalText(standing)].filter(Boolean).join("; ")
  })`;
}

function nextSteps(
  state: RunState,
  { manifest, stateDir, isTask, terminal }: Whereabouts,
): NextStep[] {
  const run = (manifest ? ` --manifest ${manifest}` : "") +
    (stateDir ? ` --state-dir ${stateDir}` : "");
  const steps: NextStep[] = [];
  if (terminal && state.loop.rows.length > 0) {
    steps.push(flowStep(run ? terminal.session : undefined));
  }
  if (state.loop.best && !isBaseline(state.loop.best)) {
    steps.push([`crucible diff${run}`, "see what was kept"]);
    if (state.start?.lane === "scored") {
      steps.push([`crucible verify${run}`, "re-measure from clean checkouts"]);
    }
    const where = isTask ? "beside your program" : "on a branch of your repo";
    steps.push([`crucible adopt${run}`, `put it ${where}`]);
  }
  const flags = resumeFlags(state);
  if (flags) {
    steps.push([[`crucible${manifest ? "" : " optimize"}${run}`, ...flags].join(" "), "carry on"]);
  }
  return steps;
}

/** The flags with which a resume gets further. */
function resumeFlags(state: RunState): string[] | undefined {
  const { loop, shutdown, spent, maxCost, maxSecs } = state;
  if (shutdown!.outcome === "solved") return;
  const lost = loop.segments.length === 0 || shutdown!.reason.includes("--fresh");
  if (shutdown!.outcome === "error" && lost) return;
  const { iterations = Infinity, patience = Infinity } = loop.settings!;
  const outOfTime = maxSecs !== undefined && elapsedSecs(state) + 1 >= maxSecs;
  return [
    "--resume",
    (loop.iterations >= iterations || whyEndless(state)) &&
    `--iterations ${Math.max(3, loop.iterations * 2)}`,
    loop.sinceKeep >= patience && `--patience ${loop.sinceKeep * 2}`,
    maxCost !== undefined && spent >= maxCost && `--max-cost ${Math.ceil(spent * 2)}`,
    outOfTime && `--max-time ${formatDuration(Math.ceil(elapsedSecs(state) / 30) * 60)}`,
  ].flatMap((flag) => flag || []);
}
