// The noise rule's trial of one candidate. Each reading is journalled, and a resumed trial takes
// those first, so a crash never buys a candidate a second chance. Import this file lazily.

import type { PlanId } from "../../journal/events.ts";
import type { TrialReading } from "../../journal/loop_events.ts";
import type { Loop } from "../context.ts";
import type { Reading } from "../judge/reading.ts";
import {
  BASELINE_READINGS,
  bestEstimate,
  nextStep,
  type Side,
  withBaseline,
} from "../noise/mod.ts";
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
      const [{ iter, candidate }, { score, solved }] = [id, reading];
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

  const confirmations: number[] = [];
  for (let solved = first.solved; solved;) {
    if (confirmations.length === BASELINE_READINGS) {
      const noise = withBaseline(before, confirmations);
      const reading = { ...first, score: bestEstimate(noise) };
      const reason = `solved in ${BASELINE_READINGS} more readings`;
      return {
        keep: true,
        reading,
        reason,
        fresh: noise.best,
        noise: { ...noise, best: before.best },
      };
    }
    const again = await take("candidate");
    if (!again) return;
    if ((solved = again.solved === true)) confirmations.push(again.score!);
  }

  const rule = { ...judge!.noise!, direction: judge!.direction, remaining: remaining(loop, id) };
  const scores = [first.score];
  let step = nextStep(rule, before, scores);
  while (step.kind === "measure") {
    const again = await take(step.side);
    if (!again) return;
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
