// JMH's closing table, or `-rf json`. A benchmark with parameters is named `Class.method(size=10)`.

import { fieldOf, type Json } from "../../../../dsl/json.ts";
import { entriesAt } from "../../../../dsl/json_paths.ts";
import { type Column, type Figure, figure, type Format, type Result, textAt } from "./format.ts";

const HEADER = /^Benchmark +(?:\(\S+\) +)*Mode +(?:Cnt +)?Score +(?:Error +)?Units/;
/** Where the JVM cannot encode `±` or `≈`, some other character stands there. */
const FIGURES =
  / (thrpt|avgt|sample|ss) +(?:\d+ +)?(-?\d+[.,]\d+|NaN|[^\d\s] [01]\S*)(?: +\S+ +[\d.,]+)? +(\S+)$/;
const SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹";
/** sbt and Maven put this before each line. */
const LOG_PREFIX = /^\[info\] /i;

export const jmh: Format = {
  name: "jmh",
  command: /\borg\.openjdk\.jmh\.Main\b|\bbenchmarks\.jar\b|\b(?:gradlew?|sbt)\b.*\b[jJ]mh\b/,
  text(lines) {
    const results: Result[] = [];
    let header: string | undefined;
    for (const line of lines.map((line) => line.replace(LOG_PREFIX, "").trimEnd())) {
      if (HEADER.test(line)) header = line;
      const [, mode, score, unit] = header && FIGURES.exec(line) || [];
      if (!mode) continue;
      const [label] = line.split(" ", 1);
      const [method, column] = label.split(/:·?/);
      const name = withParameters(method, printedParameters(header!, line, label.length));
      const found = printedScore(score, unit);
      if (column) results.findLast((result) => result.name === name)?.others?.push([column, found]);
      else if (/^\S /.test(score)) {
        const error = `${unit} leaves it no digits (run JMH with -tu ns or -rf json)`;
        results.push({ name, scope: `${mode}.`, error, others: [] });
      } else results.push({ name, scope: `${mode}.`, main: found, others: [] });
    }
    return results;
  },
  json: (document) =>
    (Array.isArray(document) ? document : []).filter((entry) => fieldOf(entry, "primaryMetric"))
      .map((entry) => ({
        name: withParameters(textAt(entry, "benchmark"), entriesAt(entry, "params")),
        scope: `${textAt(entry, "mode")}.`,
        main: scoreInJson(fieldOf(entry, "primaryMetric")),
        others: entriesAt(entry, "secondaryMetrics")
          .map(([column, metric]): Column => [column.replace("·", ""), scoreInJson(metric)]),
      })),
};

function withParameters(method: string, parameters: [string, Json][]): string {
  const pairs = parameters.map(([key, value]) => `${key}=${value}`).join(",");
  return pairs ? `${method}(${pairs})` : method;
}

/** A value may hold spaces, so it is found by where its title ends. */
function printedParameters(header: string, line: string, start: number): [string, string][] {
  return [...header.matchAll(/\((\S+)\)/g)].flatMap(({ 0: title, 1: key, index }) => {
    const value = line.slice(start, index + title.length).trim();
    start = index + title.length;
    return value === "N/A" ? [] : [[key, value]];
  });
}

/** The decimal mark follows the locale, and a tiny figure is only given as `≈ 10⁻⁴` or `≈ 0`. */
function printedScore(score: string, unit: string): Figure {
  if (!/^\S /.test(score)) return figure(score.replace(",", "."), unit);
  const exponent = [...score.split("⁻")[1] ?? ""].map((digit) => SUPERSCRIPTS.indexOf(digit));
  return figure(exponent.length > 0 ? `1e-${exponent.join("")}` : 0, unit);
}

function scoreInJson(metric: Json | undefined): Figure {
  return figure(fieldOf(metric, "score"), textAt(metric, "scoreUnit"));
}
