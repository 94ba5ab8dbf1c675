// Questions that need no run behind them: two trees against each other, or one against a bound.
// Each has the whole of `alpha` to itself, and uses about half, which keeps the interval honest
// although it stops when it is sure.

import { describeEffect } from "./describe.ts";
import {
  chanceAbove,
  coinChance,
  confidenceInterval,
  directionSign,
  type Estimate,
  inPairs,
  levelPerLook,
  sideAt,
  sideReadings,
  weigh,
} from "./pairs.ts";
import { allEqual, fallsShort, mean, scatter, withoutSpikes } from "./statistics.ts";
import type {
  BoundCheck,
  Comparison,
  ComparisonQuestion,
  Measure,
  Measuring,
} from "../../../journal/noise_types.ts";

const MIN_PAIRS = 4;
const MIN_BOUND_READINGS = 3;

/** Repeats that pass for exact. A difference needs more, since two-valued noise can fake one. */
const EXACT_PAIRS = { equal: 2, different: 3 };

/** Which side of `margin` the effect is shown to be on: 1, -1, or 0 for neither. */
function shownSide(question: Measuring, estimate: Estimate, margin: number): number {
  const level = levelPerLook(question, question.alpha / 4);
  if (chanceAbove(estimate, margin) <= level) return 1;
  return chanceAbove({ ...estimate, effect: -estimate.effect }, -margin) <= level ? -1 : 0;
}

/** What to do next in a comparison. `scores` answers its earlier steps; null is invalid. */
export function compareStep(
  question: ComparisonQuestion,
  scores: (number | null)[],
): Measure | Comparison {
  if (scores.includes(null)) return invalidComparison(scores.indexOf(null));
  const more: Measure = { kind: "measure", side: sideAt(scores.length) };
  if (scores.length === 0 || scores.length % 2) return more;

  const { margin = 0, min_effect: tolerance = 0 } = question;
  const pairs = inPairs(scores as number[]);
  const [best, candidate] = [sideReadings("best", pairs), sideReadings("candidate", pairs)];
  const done = (finding: Comparison["finding"], levels: number[], estimate?: Estimate) => {
    const effect = directionSign(question) * (levels[1] - levels[0]) + 0;
    const interval: [number, number] = estimate ? confidenceInterval(estimate) : [effect, effect];
    const measured = { effect, interval, pairs: pairs.length, exact: !estimate };
    const note = describeEffect(measured) + (finding === "undecided" ? ": undecided" : "");
    return {
      kind: "done" as const,
      finding,
      best: levels[0],
      candidate: levels[1],
      ...measured,
      note,
    };
  };

  if (question.exact ?? (allEqual(best) && allEqual(candidate))) {
    const needed = EXACT_PAIRS[best[0] === candidate[0] ? "equal" : "different"];
    const isLucky = best[0] !== candidate[0] &&
      coinChance(pairs.length, pairs.length, pairs.length, 0) > question.alpha / 2;
    if (!question.exact && (pairs.length < needed || isLucky)) return more;
    const effect = directionSign(question) * (candidate[0] - best[0]);
    const notWorse = fallsShort(margin, effect) ? "better" : "same";
    return done(fallsShort(effect, margin) ? "worse" : notWorse, [best[0], candidate[0]]);
  }

  const minPairs = Math.max(question.minPairs ?? 0, MIN_PAIRS);
  if (pairs.length < minPairs) return more;
  const evidence = weigh(pairs, directionSign(question));
  const { steady } = evidence;
  const luck = coinChance(steady.length, steady.length, pairs.length, pairs.length - steady.length);
  const levels = [mean(sideReadings("best", steady)), mean(sideReadings("candidate", steady))];
  if (luck <= question.alpha / 4) {
    const side = shownSide(question, evidence, margin);
    if (side) return done(side > 0 ? "better" : "worse", levels, evidence);
    const isClose = shownSide(question, evidence, margin - tolerance) > 0 &&
      shownSide(question, evidence, margin + tolerance) < 0;
    const isConstant = allEqual(best) && allEqual(candidate);
    if (isClose || isConstant) return done("same", levels, evidence);
  }
  return pairs.length < question.max_pairs ? more : done("undecided", levels, evidence);
}

function invalidComparison(index: number): Comparison {
  const invalidSide = sideAt(index);
  return {
    kind: "done",
    finding: "invalid",
    invalidSide,
    best: null,
    candidate: null,
    effect: null,
    interval: null,
    pairs: index >> 1,
    exact: false,
    note: `a reading of the ${invalidSide} was invalid`,
  };
}

/**
 * Whether one tree's level is at `limit` or on its better side. `values` may begin with readings
 * taken for another purpose. It asks for no more once there are `max_pairs`.
 */
export function boundStep(
  question: Measuring & { limit: number },
  values: (number | null)[],
): { kind: "measure" } | BoundCheck {
  if (values.includes(null)) return { kind: "done", finding: "invalid", level: null };
  const readings = values as number[];
  const isConstant = allEqual(readings);
  const repeats = isConstant && question.exact === undefined ? 2 : MIN_BOUND_READINGS;
  if (readings.length < (question.exact ? 1 : repeats)) return { kind: "measure" };

  const steady = withoutSpikes(readings);
  const [sign, level, df] = [directionSign(question), mean(steady), steady.length - 1];
  const done = (finding: BoundCheck["finding"]): BoundCheck => ({ kind: "done", finding, level });
  if (question.exact || isConstant) {
    return done(fallsShort(sign * level, sign * question.limit) ? "beyond" : "within");
  }
  // Agreement that is left once the spikes are out may be a coarse judge's luck.
  const spread = allEqual(steady) ? readings : steady;
  const error = Math.sqrt(scatter(spread) / df / steady.length);
  const side = shownSide(question, { effect: sign * level, error, df }, sign * question.limit);
  if (side) return done(side > 0 ? "within" : "beyond");
  return readings.length < question.max_pairs ? { kind: "measure" } : done("undecided");
}
