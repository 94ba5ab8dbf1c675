// Metrics in words, for rows, prompts and summaries. Pure.

import { clip, figure } from "../base/text/format.ts";
import type { Metric, Metrics, Scale } from "./metrics.ts";

const NAME_LENGTH = 80;
const NAMED_BENCHMARKS = 3;

export function metricText({ value, unit }: Metric): string {
  return `${figure(value)}${unit && ` ${unit}`}`;
}

/** `64 B/op -> 96 B/op (+50%)`. */
export function changeText(before: Metric, after: Metric): string {
  const share = Number(
    (100 * (after.value - before.value) / Math.abs(before.value)).toPrecision(3),
  );
  const size = Number.isFinite(share) ? ` (${share > 0 ? "+" : ""}${share}%)` : "";
  return `${metricText(before)} -> ${metricText(after)}${size}`;
}

/** The first `most` of them on one line. Empty if there are none. */
export function metricsLine(metrics: Metrics = {}, most = Infinity): string {
  const all = Object.entries(metrics);
  const shown = all.slice(0, most)
    .map(([name, metric]) => `${clip(name, NAME_LENGTH)} ${metricText(metric)}`);
  return shown.concat(all.length > most ? `${all.length - most} more` : []).join(", ");
}

/** What the score is. */
export function scaleText({ format, scored, unit, direction }: Scale): string {
  const names = scored.length > NAMED_BENCHMARKS
    ? `${scored.length} benchmarks`
    : scored.map((name) => clip(name, NAME_LENGTH)).join(", ") || "the printed score";
  const what = format === "wall"
    ? "the command's wall time"
    : `${scored.length > 1 ? "the geometric mean of " : ""}${names}`;
  return `scores ${what}${unit && ` in ${unit}`} (${direction} is better)`;
}
