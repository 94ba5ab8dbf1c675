// From metrics to one number: which of them count, in what unit, and which way is better.

import { own } from "../../../../dsl/json.ts";
import { clip, listSome } from "../../../base/text/format.ts";
import {
  betterFor,
  convert,
  type Direction,
  type Metrics,
  type Scale,
} from "../../../journal/metrics.ts";
import type { Tally } from "./tally.ts";

export interface Scored {
  score: number;
  metrics: Metrics;
  scale: Scale;
}

export interface Problem {
  problem: string;
}

const NAMES_SHOWN = 12;
/** Go rounds these down to whole numbers, and zero is a value to aim for. */
const COUNTED = ["B/op", "allocs/op"];
/** What such a zero counts as in a mean, where it would otherwise hide all other figures. */
const COUNTED_ZERO = 0.5;

export function listed(names: string[]): string {
  return listSome(names.map((name) => JSON.stringify(clip(name, 100))), NAMES_SHOWN);
}

/** The scale that a baseline's figures set. */
export function newScale(
  format: string,
  { metrics, repeats }: Tally,
  scored: string[],
  wanted?: Direction,
): Scale | Problem {
  const unsure = scored.filter((name) => !metrics[name].better);
  if (!wanted && unsure.length > 0) {
    return {
      problem: `no unit says which way is better for ${listed(unsure)}; give --higher or --lower ` +
        `([judge].direction)${scored.length > 1 ? ", or pick one figure with --metric" : ""}`,
    };
  }
  const rising = scored.every((name) => metrics[name].better === "higher");
  const first = metrics[scored[0]].unit;
  const oneKind = scored.every((name) => convert(1, metrics[name].unit, first));
  const repeated = scored.map((name) => [name, repeats.get(name) ?? 1] as const)
    .filter(([, count]) => count !== 1);
  return {
    format,
    scored,
    unit: oneKind ? first : "",
    direction: wanted ?? (rising ? "higher" : "lower"),
    units: Object.fromEntries(Object.entries(metrics).map(([name, { unit }]) => [name, unit])),
    ...repeated.length > 0 && { repeats: Object.fromEntries(repeated) },
  };
}

export function scoreOn(scale: Scale, tally: Tally): Scored | Problem {
  const problem = unlikeBaseline(scale, tally);
  if (problem) return { problem };
  const { scored, direction, unit } = scale;
  const { metrics } = tally;
  // Among times and rates together, those that point the other way enter as their reciprocals.
  const mixed = new Set(scored.map((name) => betterFor(metrics[name].unit))).size > 1;
  const terms = scored.map((name) => {
    const metric = metrics[name];
    if (!mixed || !metric.better) metric.better = direction;
    const value = convert(metric.value, metric.unit, unit) ?? metric.value;
    const counted = value === 0 && COUNTED.includes(metric.unit);
    const power = metric.better === direction ? 1 : -1;
    return { name, value, power, positive: counted ? COUNTED_ZERO : value };
  });
  if (terms.length === 1 || (!mixed && terms.every(({ value }) => value === 0))) {
    return { score: terms[0].value, metrics, scale };
  }
  const unfit = terms.filter(({ positive }) => positive <= 0).map(({ name }) => name);
  if (unfit.length > 0) {
    return {
      problem: `a geometric mean needs figures above zero, unlike ${listed(unfit)}; ` +
        "pick what to score with --metric",
    };
  }
  const logs = terms.reduce((sum, { positive, power }) => sum + power * Math.log(positive), 0);
  // Thirteen digits drop the logarithms' rounding error, so that the mean of 2 and 8 is 4.
  return { score: Number(Math.exp(logs / terms.length).toPrecision(13)), metrics, scale };
}

function unlikeBaseline(scale: Scale, { metrics, errors, repeats }: Tally): string | undefined {
  const missing = scale.scored.filter((name) => !Object.hasOwn(metrics, name));
  const failed = missing.find((name) => errors.has(name));
  if (failed) return `the benchmark ${listed([failed])} has no result: ${errors.get(failed)}`;
  if (missing.length > 0) {
    return `the output lacks ${listed(missing)}, which the baseline measured; ` +
      "a scored benchmark must not be removed, renamed, skipped or made to fail";
  }
  for (const name of scale.scored) {
    const [unit, was] = [metrics[name].unit, own(scale.units, name) ?? ""];
    if (unit !== was) {
      return `${listed([name])} is in ${unit || "no unit"}, which cannot be compared with the ` +
        `baseline's ${was || "plain number"}`;
    }
    const [count, expected] = [repeats.get(name) ?? 1, own(scale.repeats, name) ?? 1];
    if (count !== expected) {
      return `the number of results for ${
        listed([name])
      } is ${count}, and was ${expected} on the ` +
        "baseline; only the benchmark tool may print them";
    }
  }
}
