// `vitest bench`. Operations per second are the main figure, as the times have too few digits.

import { basename } from "node:path";
import { fieldOf, type Json } from "../../../../dsl/json.ts";
import { listAt } from "../../../../dsl/json_paths.ts";
import {
  type Column,
  columns,
  figure,
  type Format,
  NUMBER,
  type Result,
  textAt,
} from "./format.ts";

const HEADER = /^ +name +hz +min +max +mean /;
/** A file, suite or test in the tree, less its project's label, its count and its duration. */
const BRANCH = /^( *)[✓√❯×] (?:\|[^|]+\| | \S+ {2})?(.+?)(?: \(\d+[^()]*\))?(?: \d+ms)?$/;
const TIMES = ["min", "max", "mean", "p75", "p99", "p995", "p999"];
const ROW = new RegExp(String.raw`^ +(?:· )?(\S.*?)((?: +${NUMBER}){${1 + TIMES.length}}) +±`);

export const vitest: Format = {
  name: "vitest",
  command: /\bvitest\s+bench\b/,
  text(lines) {
    if (!lines.some((line) => HEADER.test(line))) return [];
    const results: Result[] = [];
    let path: { depth: number; title: string }[] = [];
    for (const line of lines) {
      const [, indent, title] = BRANCH.exec(line) ?? [];
      if (title) {
        path = [...path.filter(({ depth }) => depth < indent.length), {
          depth: indent.length,
          title,
        }];
      }
      const [, name, cells] = line.includes("±") && ROW.exec(line) || [];
      // `--compare` adds the rows of an earlier run.
      if (!name || line.includes("(baseline)")) continue;
      const [hz, ...times] = cells.trim().split(/ +/);
      const others = times.map((time, index): Column => [TIMES[index], figure(time, "ms")]);
      const scope = path.map(({ title }) => `${title} > `).join("");
      results.push({ name, scope, main: figure(hz, "hz"), others });
    }
    return results;
  },
  json: (document) => [...inOutputJson(document), ...inTestReport(document)],
};

/** `--outputJson`, up to Vitest 4. */
function inOutputJson(document: Json): Result[] {
  return listAt(document, "files").flatMap((file) => listAt(file, "groups")).flatMap((group) =>
    listAt(group, "benchmarks").map((entry) => ({
      name: textAt(entry, "name"),
      scope: `${textAt(group, "fullName")} > `,
      main: figure(fieldOf(entry, "hz"), "hz"),
      others: columns(entry, TIMES, "ms"),
    }))
  );
}

/** `--reporter=json`, from Vitest 5. */
function inTestReport(document: Json): Result[] {
  return listAt(document, "testResults").flatMap((file) =>
    listAt(file, "assertionResults").flatMap((test) => listAt(test, "benchmarks"))
      .flatMap((group) =>
        listAt(group, "tasks").map((task) => ({
          name: textAt(task, "name"),
          scope: `${basename(textAt(file, "name"))} > ${textAt(group, "name")} > `,
          main: figure(fieldOf(fieldOf(task, "throughput"), "mean"), "hz"),
          others: columns(fieldOf(task, "latency"), TIMES, "ms"),
        }))
      )
  );
}
