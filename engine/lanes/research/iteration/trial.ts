// The noise rule's trial of one candidate. Each reading is journalled, and a resumed trial takes
// those first, so a crash never buys a candidate a second chance. Import this file lazily.

import type { PlanId } from "../../../journal/events.ts";
import type { TrialReading } from "../../../journal/loop_events.ts";
import type { Loop } from "../context.ts";
import type { Reading } from "../../../host/judge/reading.ts";
import {
  BASELINE_READINGS,
  bestEstimate,
  nextStep,
  type Side,
  withBaseline,
} from "../../../host/judge/rule/mod.ts";
import type { NoiseState } from "../../../journal/noise_types.ts";
import type { Verdict } from "./verdict.ts";

type Finding = Omit<Verdict, "tree">;
type Take = (side: Side) => Promise<TrialReading | undefined>;

/** Nothing means that time ran out. */
export async function runTrial(
  loop: Loop,
  id: PlanId,
  first: Reading,
  remeasure: (side: Side) => Promise<Reading | undefined>,
): Promise<Finding | undefined> {
  const { run: { journal, manifest: { judge } }, state } = loop;
  let taken = 0;
  const take: Take = async (side) => {
    if (taken === state.trial.length) {
      const reading = await remeasure(side);
      if (!reading) return;
      const { iter, candidate } = id;
      const { score, solved } = reading;
      journal.append({
        kind: "reading",
        iter,
        candidate,
        side,
        score,
        solved: solved || undefined,
      });
    }
    return state.trial[taken++];
  };
  const before = state.noise ?? withBaseline(undefined, []);

  if (first.solved) {
    const fresh = await confirm(take, ({ solved }) => solved === true);
    if (!fresh) return;
    if (fresh.length === BASELINE_READINGS) {
      const reason = `solved in ${BASELINE_READINGS} more readings`;
      return keptOn(fresh, before, reason, (score) => ({ ...first, score }));
    }
  }

  const rule = {
    ...judge!.noise!,
    exact: false,
    direction: judge!.direction,
    remaining: remaining(loop, id),
  };
  const scores = [first.score];
  let step = nextStep(rule, before, scores);
  while (step.kind === "measure") {
    const again = await take(step.side);
    if (!again) return;
    // Under `skip_baseline` the best may have no score at all, and then being valid is the gain.
    const unscored = state.best!.score === null && before.best.length === 0 && scores.length === 1;
    if (unscored && again.score === null) {
      return await keepIfValid(take, before, first, judge!.objective);
    }
    scores.push(again.score);
    step = nextStep(rule, before, scores);
  }
  return {
    keep: step.kind === "keep",
    reading: estimated(first, step.estimate, judge!.objective),
    reason: step.note,
    effect: step.effect ?? undefined,
    interval: step.interval ?? undefined,
    pairs: step.pairs,
    noise: step.state,
    fresh: step.fresh,
  };
}

async function keepIfValid(
  take: Take,
  before: NoiseState,
  first: Reading,
  objective: string,
): Promise<Finding | undefined> {
  const fresh = await confirm(take, ({ score }) => score !== null);
  if (!fresh) return;
  if (fresh.length < BASELINE_READINGS) {
    const reading = estimated(first, null, objective);
    return { keep: false, reading, reason: "a repeated reading of the candidate was invalid" };
  }
  const reason = `valid in ${BASELINE_READINGS} more readings, and the untouched tree has no score`;
  return keptOn(fresh, before, reason, (score) => estimated(first, score, objective));
}

/** The candidate's scores for as long as they `agree`, up to as many as a baseline has. */
async function confirm(
  take: Take,
  agree: (reading: TrialReading) => boolean,
): Promise<number[] | undefined> {
  const scores: number[] = [];
  while (scores.length < BASELINE_READINGS) {
    const again = await take("candidate");
    if (!again) return;
    if (!agree(again)) break;
    scores.push(again.score!);
  }
  return scores;
}

/** A keep that rests on the candidate's own `scores`, with no comparison and so no alpha. */
function keptOn(
  scores: number[],
  before: NoiseState,
  reason: string,
  readingAt: (estimate: number | null) => Reading,
): Finding {
  const noise = withBaseline(before, scores);
  return {
    keep: true,
    reading: readingAt(bestEstimate(noise)),
    reason,
    fresh: noise.best,
    noise: { ...noise, best: before.best },
  };
}

/** The first reading, with the estimate in place of a score that may have been lucky. */
export function estimated(first: Reading, estimate: number | null, objective: string): Reading {
  const score = estimate === null ? null : Number(estimate.toPrecision(12));
  const isDefault = first.note === `${objective} = ${first.score}` && score !== null;
  const note = isDefault ? `${objective} = ${Number(score.toPrecision(6))}` : first.note;
  return { ...first, score, note, solved: false };
}

/** The candidates that the run still plans, this one included. */
function remaining({ state: { settings, current } }: Loop, id: PlanId): number | undefined {
  const { iterations, parallel } = settings!;
  if (iterations === undefined) return;
  const inThisOne = current!.candidates.filter((candidate) => candidate >= id.candidate).length;
  return inThisOne + Math.max(0, iterations - id.iter) * parallel;
}
