// One candidate's trial: a first reading, perhaps one of the best, then blocks of four.

import { BLOCK_SIZE, sideAt, weigh } from "./blocks.ts";
import { describeEffect, describeReason } from "./describe.ts";
import { forecast, isClearLoser } from "./screen.ts";
import { conclude, intervalOf, levelPerLook } from "./sequential.ts";
import { alphaShare, latest } from "./state.ts";
import { mean } from "./statistics.ts";
import type {
  NoiseRule,
  NoiseState,
  Side,
  Step,
  TimedScore,
  Verdict,
} from "../../../journal/noise_types.ts";

/** After this many readings without one of the best, its record alone screens nothing out. */
const STALE_AFTER = 6;

/**
 * What to do next for one candidate. `scores` holds the answers to every earlier `measure` step of
 * its trial, in order, with null for an invalid reading. `state` is the one the trial began with.
 */
export function nextStep(rule: NoiseRule, state: NoiseState, scores: (number | null)[]): Step {
  if (scores.length === 0) return { kind: "measure", side: "candidate" };
  const [first, refreshed] = scores;
  const after = (used: number): NoiseState => ({ ...state, clock: state.clock + used });
  if (first === null) return unblocked(after(1), "invalid", null, null);

  const expected = forecast(state.best, state.clock, signOf(rule));
  const gainOver = (best: number) => signOf(rule) * (first - best);
  const losesTo = (best: number, sd: number) =>
    isClearLoser(gainOver(best), sd, rule.min_effect ?? 0);
  if (!expected || !losesTo(expected.score, expected.sd)) {
    return testInBlocks(rule, after(1), scores.slice(1));
  }
  const isStale = state.clock - state.best[state.best.length - 1].at > STALE_AFTER;
  if (!isStale) return unblocked(after(1), "screened", first, gainOver(expected.score));

  if (refreshed === undefined) return { kind: "measure", side: "best" };
  if (refreshed === null) return unblocked(after(2), "screened", first, gainOver(expected.score));
  const best = latest([...state.best, { at: state.clock + 1, score: refreshed }]);
  return losesTo(refreshed, expected.sd)
    ? unblocked({ ...after(2), best }, "screened", first, gainOver(refreshed))
    : testInBlocks(rule, { ...after(2), best }, scores.slice(2));
}

function signOf(rule: NoiseRule): number {
  return rule.direction === "higher" ? 1 : -1;
}

/** A rejection without a whole block of evidence. */
function unblocked(
  state: NoiseState,
  reason: "screened" | "invalid",
  estimate: number | null,
  effect: number | null,
): Verdict {
  const measured = { effect, interval: null, estimate, pairs: 0 };
  const note = reason === "invalid"
    ? describeReason(reason)
    : `${describeEffect(measured)}: ${describeReason(reason)}`;
  return { kind: "reject", reason, note, ...measured, alpha: 0, fresh: [], state };
}

function testInBlocks(rule: NoiseRule, before: NoiseState, scores: (number | null)[]): Step {
  const more: Step = { kind: "measure", side: sideAt(scores.length) };
  const valid = scores.filter((score) => score !== null);
  const isInvalid = valid.length < scores.length;
  if (!isInvalid && (scores.length === 0 || scores.length % BLOCK_SIZE !== 0)) return more;

  const readingsOf = (side: Side): TimedScore[] =>
    valid.map((score, i) => ({ at: before.clock + i, score })).filter((_, i) => sideAt(i) === side);
  const alpha = alphaShare(rule, before);
  const state = {
    spent: before.spent + alpha,
    tested: before.tested + 1,
    clock: before.clock + scores.length,
    best: latest([...before.best, ...readingsOf("best")]),
  };
  if (isInvalid) {
    const note = `a repeated reading of the ${sideAt(scores.indexOf(null))} was invalid`;
    return { ...unblocked(state, "invalid", null, null), note, alpha };
  }

  const sign = signOf(rule);
  const evidence = weigh(valid.map((s) => sign * s), before.best.map(({ score }) => sign * score));
  const reason = conclude(rule, alpha, evidence, scores.length / BLOCK_SIZE);
  if (!reason) return more;

  const own = readingsOf("candidate");
  const measured = { effect: evidence.effect, interval: intervalOf(evidence), pairs: own.length };
  const outOfReach = own.length + 2 > rule.max_pairs && evidence.pFloor > levelPerLook(rule, alpha);
  const why = reason === "unproven" && outOfReach
    ? `max_pairs = ${rule.max_pairs} is too few to prove any gain at this alpha; raise it`
    : describeReason(reason);
  return {
    kind: reason === "gain" ? "keep" : "reject",
    reason,
    note: reason === "gain" ? describeEffect(measured) : `${describeEffect(measured)}: ${why}`,
    ...measured,
    estimate: mean(own.map(({ score }) => score)),
    alpha,
    fresh: latest(own),
    state,
  };
}
