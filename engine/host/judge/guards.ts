// Bounds on metrics other than the score. A bound is tested on repeated readings, so that one spike
// neither breaks it nor hides a breach. Where those cannot tell, their estimate decides.

import { UserError } from "../../../dsl/errors.ts";
import { clip } from "../../base/text/format.ts";
import { convert, type Metric, type Metrics, metricsNamed } from "../../journal/metrics.ts";
import { changeText, metricText } from "../../journal/metric_text.ts";
import { type Guard, parseGuard } from "../../pack/manifest/guard.ts";
import { metricReader, type Pairs, type Sample } from "./pairs.ts";
import { boundStep, type NoiseRule } from "./rule/mod.ts";

/** One guard on one metric. */
interface Bound {
  guard: Guard;
  name: string;
  baseline: Metric;
  /** In the baseline's unit. */
  limit: number;
}

export interface Evidence {
  rule: NoiseRule;
  baseline: Metrics;
  /** The metrics whose readings differed on the baseline. */
  varying: string[];
  /** The readings that the candidate has had. */
  known: Sample[];
  /** Takes more, with the baseline as the side `best`. */
  pairs: Pairs<Sample>;
}

/** Throws a UserError for a guard that fits none of the baseline's metrics. */
export function checkGuards(guards: string[], baseline: Metrics = {}): void {
  for (const text of guards) guardBounds(parseGuard(text)!, baseline);
}

/** Why the candidate is refused, if it breaks a guard. */
export async function brokenGuard(
  guards: string[],
  evidence: Evidence,
): Promise<string | undefined> {
  for (const bound of guards.flatMap((text) => guardBounds(parseGuard(text)!, evidence.baseline))) {
    const { guard, name, baseline } = bound;
    const breach = await findBreach(bound, evidence);
    if (!breach) continue;
    const [before, after] = breach;
    if (after === null) return `breaks the guard ${guard.text}: ${name} was not reported`;
    const now = { ...baseline, value: after };
    const level = before === null ? metricText(now) : changeText({ ...now, value: before }, now);
    return `breaks the guard ${guard.text}: ${name} ${level}`;
  }
}

/** The same question of a candidate that is not worth more readings. */
export function looksBroken(
  guards: string[],
  baseline: Metrics = {},
  metrics: Metrics = {},
): boolean {
  return guards.flatMap((text) => guardBounds(parseGuard(text)!, baseline)).some((bound) => {
    const value = metricReader(bound.name, bound.baseline.unit)({ metrics, score: null }) ?? NaN;
    return !(bound.guard.direction === "lower" ? value <= bound.limit : value >= bound.limit);
  });
}

/** The baseline's level and the candidate's, if the candidate's is beyond the bound or missing. */
async function findBreach(
  { guard, name, baseline, limit }: Bound,
  { rule, varying, known, pairs }: Evidence,
): Promise<[number | null, number | null] | undefined> {
  const valueIn = metricReader(name, baseline.unit);
  const sign = guard.direction === "lower" ? 1 : -1;
  const isBeyond = (value: number, limit: number) =>
    sign * (value - limit) > Math.abs(limit) * 1e-12;
  const question = { ...rule, min_effect: undefined, direction: guard.direction, exact: false };
  const values = known.map(valueIn);
  if (values.includes(null)) return [null, null];
  if (!varying.includes(name) && values.every((value) => value === values[0])) {
    return isBeyond(values[0]!, limit) ? [baseline.value, values[0]] : undefined;
  }
  if (guard.share === undefined) {
    for (let taken = 0;; values.push(valueIn(await pairs.at("candidate", taken++)))) {
      const step = boundStep({ ...question, limit }, values);
      if (step.kind === "measure") continue;
      return step.level === null || isBeyond(step.level, limit) ? [null, step.level] : undefined;
    }
  }
  const margin = -sign * (limit - baseline.value);
  const { best, candidate } = await pairs.compare({ ...question, margin }, valueIn);
  if (best === null || candidate === null) return [null, null];
  return isBeyond(candidate, best + guard.share * Math.abs(best)) ? [best, candidate] : undefined;
}

function guardBounds(guard: Guard, metrics: Metrics): Bound[] {
  const names = metricsNamed(metrics, guard.name);
  if (names.length === 0) {
    const known = clip(Object.keys(metrics).join(", "), 1000);
    throw new UserError(
      `the guard ${guard.text} names no metric; the judge reports ${known || "none"}`,
    );
  }
  return names.map((name) => {
    const baseline = metrics[name];
    const limit = guard.share === undefined
      ? convert(guard.value, guard.unit || baseline.unit, baseline.unit)
      : baseline.value + guard.share * Math.abs(baseline.value);
    if (limit !== undefined) return { guard, name, baseline, limit };
    const fix = guard.unit === "%" ? "; for a share of the baseline, give a sign, as in +5%" : "";
    throw new UserError(
      `the guard ${guard.text} is in ${guard.unit}, but ${name} is ${metricText(baseline)}${fix}`,
    );
  });
}
