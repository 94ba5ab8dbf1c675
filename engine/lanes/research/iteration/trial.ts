// The trial of one candidate: the noise rule, then the guards. Each reading is journalled, and a
// resumed trial takes those first, so a crash never buys a candidate a second chance.

import { brokenGuard, looksBroken } from "../../../host/judge/guards.ts";
import { Pairs, typicalMetrics } from "../../../host/judge/pairs.ts";
import { type Reading, scoreNote } from "../../../host/judge/reading.ts";
import {
  bestEstimate,
  isExact,
  needsBaselineReading,
  nextStep,
  type NoiseRule,
  type NoiseState,
  withBaseline,
} from "../../../host/judge/rule/mod.ts";
import type { PlanId } from "../../../journal/events.ts";
import { beats } from "../../../journal/keep_rule.ts";
import type { TrialReading } from "../../../journal/loop_events.ts";
import { type Loop, noiseRule } from "../context.ts";
import type { Verdict } from "./verdict.ts";

/** The further readings in which `solved` must hold. */
const SOLVED_REPEATS = { exact: 2, noisy: 5 };

export type Subject = TrialReading["side"];
type Finding = Omit<Verdict, "tree">;

interface Trial {
  loop: Loop;
  rule: NoiseRule;
  before: NoiseState;
  first: Reading;
  take(subject: Subject): Promise<TrialReading>;
}

export async function runTrial(
  loop: Loop,
  id: PlanId,
  first: Reading,
  remeasure: (subject: Subject) => Promise<Reading>,
): Promise<Finding> {
  const { run: { journal, manifest: { judge } }, state } = loop;
  let taken = 0;
  const take = async (side: Subject) => {
    if (taken === state.trial.length) {
      const { score, solved, metrics } = await remeasure(side);
      const { iter, candidate } = id;
      const reading = { side, score, metrics, solved: solved || undefined };
      journal.append({ kind: "reading", iter, candidate, ...reading });
    }
    return state.trial[taken++];
  };
  const rule = { ...noiseRule(loop), remaining: remaining(loop, id) };
  const trial = { loop, rule, before: state.noise!, first, take };
  const solving = await keepIfSolved(trial);
  const finding = solving ?? await compareWithBest(trial);
  const solved = solving !== undefined || first.solved && state.best!.solved;

  const known = [first, ...state.trial.slice(0, taken).filter(({ side }) => side === "candidate")];
  const { baseline, calibration } = state.segments.at(-1)!;
  const refusal = finding.keep && await brokenGuard(judge!.guards, {
    rule,
    baseline: baseline.metrics ?? first.metrics ?? {},
    varying: calibration!.varying,
    known,
    pairs: new Pairs((side) => take(side === "best" ? "baseline" : side)),
  });
  const reading = { ...finding.reading!, solved, metrics: typicalMetrics(known) };
  const unfit = finding.keep
    ? refusal
    : looksBroken(judge!.guards, baseline.metrics ?? first.metrics, reading.metrics);
  return {
    ...finding,
    reading,
    ...refusal && { keep: false, reason: refusal },
    ...unfit && { unfit: true },
  };
}

/** Solving the goal is a gain whatever the score, unless the best has solved it too. */
async function keepIfSolved(trial: Trial): Promise<Finding | undefined> {
  const { loop: { state }, rule, before, first } = trial;
  if (!first.solved || state.best!.solved) return;
  const exact = isExact(rule, before);
  const repeats = rule.exact ? 0 : SOLVED_REPEATS[exact ? "exact" : "noisy"];
  const scores = await repeat(trial, (scores) => scores.length <= repeats, ({ solved }) => solved);
  return scores &&
    keptAlone(trial, scores, exact ? undefined : `solved in ${repeats} more readings`);
}

async function compareWithBest(trial: Trial): Promise<Finding> {
  const { loop: { run: { manifest: { judge } }, state }, rule, before, first, take } = trial;
  const best = state.best!;
  const wins = beats({ ...judge!, direction: rule.direction }, first, best);
  const noBetter: Finding = { keep: false, reading: first, reason: `no better than ${best.score}` };
  if (rule.exact) return wins ? keptAlone(trial, [first.score!]) : noBetter;
  // The judge has never read the best: its score is missing, or came from the preflight.
  const unread = before.best.length === 0;
  if (unread && !judge!.noise) return wins ? await keepIfValid(trial) : noBetter;

  const scores = [first.score];
  const options = { winsTie: wins && first.score === best.score };
  let step = nextStep(rule, before, scores, options);
  while (step.kind === "measure") {
    const { score } = await take(step.side);
    if (unread && score === null && step.side === "best" && wins) return await keepIfValid(trial);
    scores.push(score);
    step = nextStep(rule, before, scores, options);
  }
  const keep = step.kind === "keep";
  const carried = { noise: step.state, fresh: step.fresh };
  if (step.exact && step.reason !== "invalid") {
    return { ...keep ? { keep, reading: first } : noBetter, ...carried };
  }
  return {
    keep,
    reading: estimated(first, step.estimate, judge!.objective),
    reason: step.note,
    effect: step.effect ?? undefined,
    interval: step.interval ?? undefined,
    pairs: step.pairs,
    ...carried,
  };
}

/** With nothing to compare it with, a candidate is read as a baseline would be. */
async function keepIfValid(trial: Trial): Promise<Finding> {
  const { rule, first, loop: { run: { manifest: { judge } } } } = trial;
  const scores = await repeat(trial, (scores) => needsBaselineReading(rule, scores));
  if (scores) {
    const why = `valid in ${scores.length} readings, and the judge has no reading of the baseline`;
    return keptAlone(trial, scores, why);
  }
  const reading = estimated(first, null, judge!.objective);
  return { keep: false, reading, reason: "a repeated reading of the candidate was invalid" };
}

/** The candidate's scores for as long as `more` are wanted. Nothing if one is invalid or disagrees. */
async function repeat(
  { first, take }: Trial,
  more: (scores: number[]) => boolean,
  agrees: (reading: TrialReading) => unknown = () => true,
): Promise<number[] | undefined> {
  const scores = [first.score!];
  while (more(scores)) {
    const again = await take("candidate");
    if (again.score === null || !agrees(again)) return;
    scores.push(again.score);
  }
  return scores;
}

/** A keep that rests on the candidate's own `scores`, with no comparison and so no alpha. */
function keptAlone({ loop, before, first }: Trial, scores: number[], reason?: string): Finding {
  const noise = withBaseline(before, scores);
  const reading = estimated(first, bestEstimate(noise), loop.run.manifest.judge!.objective);
  return {
    keep: true,
    reading,
    reason,
    fresh: noise.best,
    noise: { ...noise, best: before.best, exact: noise.exact && before.exact },
  };
}

/** The first reading, with the estimate in place of a score that may have been lucky. */
export function estimated(first: Reading, estimate: number | null, objective: string): Reading {
  if (estimate === first.score) return first;
  const score = estimate === null ? null : Number(estimate.toPrecision(12));
  const defaults = [`${objective} = ${first.score}`, scoreNote(objective, first.score!)];
  const isDefault = score !== null && defaults.includes(first.note);
  return { ...first, score, note: isDefault ? scoreNote(objective, score) : first.note };
}

/** The candidates that the run still plans, this one included. */
function remaining({ state: { settings, current } }: Loop, id: PlanId): number | undefined {
  const { iterations, parallel } = settings!;
  if (iterations === undefined) return;
  const inThisOne = current!.candidates.filter((candidate) => candidate >= id.candidate).length;
  return inThisOne + Math.max(0, iterations - id.iter) * parallel;
}
