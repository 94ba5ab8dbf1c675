// Turns what formats found into named metrics: one name for each benchmark, one value for its repeats.

import { own } from "../../../../dsl/json.ts";
import { betterFor, convert, type Metric, type Metrics } from "../../../journal/metrics.ts";
import type { Figure, Format, Result } from "./format.ts";

export interface Tally {
  metrics: Metrics;
  /** The names of the main figures. */
  measured: string[];
  /** Why a benchmark has no figure. Skipped ones are simply absent. */
  errors: Map<string, string>;
  /** How often the benchmark behind a metric was reported, where the tool decides that. */
  repeats: Map<string, number>;
}

export interface Found {
  format: Format;
  results: Result[];
}

/** `units` are the baseline's: its names are kept, and values are converted where they can be. */
export function tally(found: Found[], units: Record<string, string> = {}): Tally {
  const metrics = new Map<string, Metric>();
  const [errors, repeats] = [new Map<string, string>(), new Map<string, number>()];
  const measured: string[] = [];
  for (const { format, results } of found) {
    for (const [shared, reports] of byName(results, units)) {
      const count = reports.filter(({ main }) => main).length;
      benchmarks(format, reports).forEach((samples, index) => {
        const name = index === 0 ? shared : `${shared} #${index + 1}`;
        if (metrics.has(name)) return;
        const error = samples.find(({ error }) => error)?.error ??
          (samples.some(({ main }) => main && !Number.isFinite(main.value))
            ? "its figure is not a finite number"
            : undefined);
        if (error) return void errors.set(name, error);
        if (samples.some(({ main }) => main)) measured.push(name);
        for (const [key, figures] of figuresByMetric(name, samples)) {
          metrics.set(key, middle(figures, own(units, key)));
          if (format.repeated !== "update") repeats.set(key, count);
        }
      });
    }
  }
  return { metrics: Object.fromEntries(metrics), measured, errors, repeats };
}

/** A name gets its scope if it needs one to be unique, or had one on the baseline. */
function byName(results: Result[], units: Record<string, string>): Map<string, Result[]> {
  const namesakes = Map.groupBy(results, ({ name }) => name);
  const clashing = new Set(
    namesakes.values().filter((all) => all.some(({ scope }) => scope !== all[0].scope))
      .map(([{ name }]) => name),
  );
  return Map.groupBy(
    results,
    ({ name, scope = "" }) =>
      clashing.has(name) || Object.hasOwn(units, scope + name) ? scope + name : name,
  );
}

/** The reports under one name, as the samples of each benchmark that they stand for. */
function benchmarks({ repeated }: Format, reports: Result[]): Result[][] {
  if (repeated === "sample") return [reports];
  return repeated === "update" ? [reports.slice(-1)] : reports.map((report) => [report]);
}

function figuresByMetric(name: string, samples: Result[]): Map<string, Figure[]> {
  const figures = new Map<string, Figure[]>();
  const add = (key: string, figure: Figure) => figures.getOrInsert(key, []).push(figure);
  for (const { main, others = [] } of samples) {
    if (!main) continue;
    add(name, main);
    for (const [column, other] of others) {
      if (Number.isFinite(other.value)) add(`${name}:${column}`, other);
    }
  }
  return figures;
}

/** The median, in `wanted` if that measures the same thing. */
function middle(figures: Figure[], wanted?: string): Metric {
  const printed = figures[0].unit;
  const unit = wanted !== undefined && convert(1, printed, wanted) ? wanted : printed;
  const values = figures.flatMap((figure) => convert(figure.value, figure.unit, unit) ?? [])
    .sort((a, b) => a - b);
  const half = values.length >> 1;
  const value = values.length % 2 ? values[half] : (values[half - 1] + values[half]) / 2;
  const better = betterFor(unit);
  return { value, unit, ...better && { better } };
}
