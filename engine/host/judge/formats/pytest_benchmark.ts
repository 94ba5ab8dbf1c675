// pytest-benchmark. The median is the main figure: one pause among short rounds ruins the mean.

import { fieldOf } from "../../../../dsl/json.ts";
import { listAt } from "../../../../dsl/json_paths.ts";
import { type Column, columns, figure, type Format, type Result, textAt } from "./format.ts";

const HEADER = /^Name \(time in (\S+)\)\s+(.+)/;
/** In the order of choice for the main figure, since `--benchmark-columns` can leave some out. */
const TIMES = ["median", "mean", "min", "max"];
/** How many times the best of its column a figure is. */
const RATIO = /(?<=\d) \((?:>?[\d.]+|inf|nan)\)(?= |$)/g;
/** `--benchmark-compare` adds the rows of saved runs. */
const SAVED_RUN = / \(\d{4}_?[^()]*\)$/;

export const pytestBenchmark: Format = {
  name: "pytest-benchmark",
  command: /\bpytest\b.*\s--benchmark-(?!skip|disable(?!-))/,
  text: (lines) =>
    lines.flatMap((line, row) => {
      const [, unit, titles] = HEADER.exec(line) ?? [];
      if (!unit) return [];
      const end = lines.findIndex((line, index) => index > row + 1 && /^-+$/.test(line.trim()));
      return lines.slice(row + 2, Math.max(end, 0)).flatMap((line) => readRow(line, unit, titles));
    }),
  json: (document) =>
    listAt(document, "benchmarks").flatMap((entry) => {
      const [stats, name] = [fieldOf(entry, "stats"), textAt(entry, "name")];
      const scope = textAt(entry, "fullname").slice(0, -name.length);
      return result(name, [...columns(stats, TIMES, "s"), ...columns(stats, ["ops"], "ops/s")])
        .map((found) => ({ ...found, scope }));
    }),
};

function readRow(line: string, unit: string, header: string): Result[] {
  const titles = [...header.matchAll(/(\w+)(?: \((\S+)\))?/g)];
  const words = line.replace(RATIO, "").trim().split(/ +/);
  const cells = words.splice(-titles.length);
  const name = words.join(" ");
  if (!name || SAVED_RUN.test(name)) return [];
  const figures = titles.flatMap(([, title, rateUnit = "ops/s"], index): Column[] => {
    const column = title.toLowerCase();
    if (column === "ops") return [[column, figure(cells[index], rateUnit)]];
    return TIMES.includes(column) ? [[column, figure(cells[index], unit)]] : [];
  });
  return result(name.replace(/ \(NOW\)$/, ""), figures);
}

function result(name: string, others: Column[]): Result[] {
  const byColumn = new Map(others);
  const main = [...TIMES, "ops"].map((column) => byColumn.get(column)).find(Boolean);
  return main ? [{ name, main, others }] : [];
}
