// What a script of the user's own prints: `METRIC name=1.5`, or `name: 1.5`. The last value counts.

import { figure, type Format, NUMBER, type Result } from "./format.ts";

/** Values that are not finite are read too, or a run that diverged would keep its last good one. */
const VALUE = String.raw`(${NUMBER}|[-+]?(?:nan|inf(?:inity)?)\b)`;
const UNIT = String.raw`([\p{L}%][\p{L}/%]*)`;
const METRIC = new RegExp(String.raw`^\s*METRIC\s+([^=]+?)\s*=\s*(.*)$`);
const METRIC_VALUE = new RegExp(String.raw`^${VALUE}\s*${UNIT}?(?:\s|$)`, "iu");
const NAME = String.raw`[\p{L}_][\p{L}\d_./@-]*`;
const WHOLE_LINE = new RegExp(
  String.raw`^\s*(${NAME}(?: \(?${NAME}\)?){0,4})\s*:\s*${VALUE}\s*${UNIT}?\s*$`,
  "iu",
);
/** One of several on a line, as in `step 9 | loss: 0.5 | dt: 31ms`. */
const AMONG_OTHERS = new RegExp(
  String.raw`(?<![^\s|,;(\[])(${NAME})\s*[:=]\s*${VALUE}` +
    String.raw`(?:${UNIT}| ${UNIT}(?=\s*(?:[|,;()\]]|$)))?(?=[\s|;)\]]|,(?!\d)|\.?$)`,
  "giu",
);

export const metricLines: Format = {
  name: "metric",
  repeated: "update",
  text: (lines) =>
    lines.flatMap((line): Result[] => {
      const [, name, rest] = METRIC.exec(line) ?? [];
      if (!name) return [];
      const [, value, unit = ""] = METRIC_VALUE.exec(rest) ?? [];
      return [{ name, main: figure(value, unit) }];
    }),
};

export const labelledLines: Format = {
  name: "labelled",
  repeated: "update",
  text: (lines) =>
    lines.flatMap((line) => {
      const whole = WHOLE_LINE.exec(line);
      const found = [...line.matchAll(AMONG_OTHERS)];
      // `final val_bpb: 0.9` answers to both names, as the words before may be a log's prefix.
      if (whole) found.push(whole);
      return found.map(([, name, value, unit = ""]) => ({ name, main: figure(value, unit) }));
    }),
};

/** The `name: 1.5` lines that hold nothing else. */
export function loneFigures(lines: string[]): Result[] {
  return lines.flatMap((line) => {
    const [, name, value, unit = ""] = WHOLE_LINE.exec(line) ?? [];
    return name ? [{ name, main: figure(value, unit) }] : [];
  });
}
