// One candidate's trial. Each stage is a generator that yields the side to read and is sent the
// score, and `nextStep` replays them from the start, so the same scores always give the same step.

import { describeEffect, describeReason } from "./describe.ts";
import { testInPairs } from "./proof.ts";
import { directionSign, type Finding, type Stage } from "./pairs.ts";
import { screen } from "./screen.ts";
import {
  alphaShare,
  isExact,
  jitterAfter,
  latest,
  needsBaselineReading,
  scoresIn,
  withBaseline,
} from "./state.ts";
import { allEqual, fallsShort } from "./statistics.ts";
import type {
  NoiseRule,
  NoiseState,
  Side,
  Step,
  TimedScore,
  Verdict,
} from "../../../journal/noise_types.ts";

interface Trial {
  rule: NoiseRule;
  /** The state that the trial began with. */
  before: NoiseState;
  /** Each side's readings in this trial so far. */
  taken: Record<Side, TimedScore[]>;
  /** The part of the run's alpha at stake, once the paired test has begun. */
  alpha: number;
}

/**
 * What to do next for one candidate. `scores` holds the answers to every earlier `measure` step of
 * its trial, in order, with null for an invalid reading. `state` is the one the trial began with.
 * With `winsTie`, an exact judge keeps a candidate whose score equals the best's.
 */
export function nextStep(
  rule: NoiseRule,
  state: NoiseState,
  scores: (number | null)[],
  { winsTie = false }: { winsTie?: boolean } = {},
): Step {
  const trial: Trial = { rule, before: state, taken: { best: [], candidate: [] }, alpha: 0 };
  const stages = decide(trial, winsTie);
  let next = stages.next();
  for (const [i, score] of scores.entries()) {
    if (next.done) break;
    if (score === null) {
      const note = i ? `a repeated reading of the ${next.value} was invalid` : undefined;
      return verdictOn(trial, { reason: "invalid", effect: null, estimate: null, note });
    }
    trial.taken[next.value].push({ at: state.clock + i, score });
    next = stages.next(score);
  }
  return next.done ? verdictOn(trial, next.value) : { kind: "measure", side: next.value };
}

function* decide(trial: Trial, winsTie: boolean): Stage<Finding> {
  const { rule, before, taken } = trial;
  const first = yield "candidate";
  let state = before;
  if (before.best.length === 0) {
    while (needsBaselineReading(rule, scoresIn(taken.best))) yield "best";
    state = withBaseline(before, scoresIn(taken.best));
  }
  const looksExact = isExact(rule, state);
  const finding = looksExact
    ? yield* decideExactly(rule, state.best.at(-1)!.score, first, winsTie)
    : yield* screen(rule, state, first);
  if (finding) return finding;
  trial.alpha = alphaShare(rule, state);
  const known = looksExact ? { ...state, jitter: [] } : state;
  return yield* testInPairs(rule, known, trial.alpha, scoresIn(taken.candidate));
}

/** Returns nothing if a repeat disagrees. */
function* decideExactly(
  rule: NoiseRule,
  best: number,
  first: number,
  winsTie: boolean,
): Stage<Finding | undefined> {
  const effect = first === best ? 0 : directionSign(rule) * (first - best);
  const measured = { effect, estimate: first, exact: true };
  if (effect < 0 || (effect === 0 && !winsTie)) return { reason: "no_gain", ...measured };
  if (fallsShort(effect, rule.min_effect ?? 0)) return { reason: "too_small", ...measured };
  // The best is read again too, in case it is the machine that has changed.
  if (!rule.exact && ((yield "best") !== best || (yield "candidate") !== first)) return;
  return { reason: "gain", ...measured };
}

function verdictOn({ rule, before, taken, alpha: staked }: Trial, finding: Finding): Verdict {
  const { reason } = finding;
  const measured = { interval: null, pairs: 0, exact: false, ...finding };
  // Alpha bounds the chance of a first false keep, so a keep hands its share on.
  const alpha = reason === "gain" ? 0 : staked;
  const [again, own] = [scoresIn(taken.best), scoresIn(taken.candidate)];
  const isCutShort = before.best.length === 0 && needsBaselineReading(rule, again);
  const best = isCutShort ? [] : latest([...before.best, ...taken.best]);
  const wasExact = isExact(rule, before) || (before.best.length === 0 && rule.exact !== false);
  const state: NoiseState = {
    spent: before.spent + alpha,
    tested: before.tested + (alpha > 0 ? 1 : 0),
    clock: before.clock + again.length + own.length,
    best,
    exact: wasExact && allEqual(scoresIn(best)) && allEqual(own),
    // The agreement of a judge that only looked exact says nothing of its noise.
    jitter: jitterAfter({ ...before, best, ...wasExact ? { jitter: [] } : {} }, again, own),
  };
  const why = finding.note ?? describeReason(reason, measured.exact);
  const effect = describeEffect(measured);
  return {
    ...measured,
    kind: reason === "gain" ? "keep" : "reject",
    note: reason === "gain" ? effect : reason === "invalid" ? why : `${effect}: ${why}`,
    alpha,
    fresh: latest(measured.pairs ? taken.candidate.slice(-measured.pairs) : taken.candidate),
    state,
  };
}
