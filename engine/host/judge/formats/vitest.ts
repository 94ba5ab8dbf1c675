// `vitest bench`. Operations per second are the main figure, as the times have too few digits.

import { fieldOf } from "../../../../dsl/json.ts";
import {
  type Column,
  columns,
  figure,
  type Format,
  listAt,
  NUMBER,
  type Result,
  textAt,
} from "./format.ts";

const HEADER = /^ +name +hz +min +max +mean /;
const SUITE = /^ *[✓√❯×] (.+?)(?: \(\d+\))?(?: \d+ms)?$/;
const TIMES = ["min", "max", "mean", "p75", "p99", "p995", "p999"];
/** The rows that `--compare` adds for an earlier run have no dot. */
const ROW = new RegExp(String.raw`^ +· (.*?\S)((?: +${NUMBER}){${1 + TIMES.length}}) +±`);

export const vitest: Format = {
  name: "vitest",
  command: /\bvitest\s+bench\b/,
  text(lines) {
    if (!lines.some((line) => HEADER.test(line))) return [];
    const results: Result[] = [];
    let suite = "";
    for (const line of lines) {
      suite = SUITE.exec(line)?.[1] ?? suite;
      const [, name, cells] = ROW.exec(line) ?? [];
      if (!name) continue;
      const [hz, ...times] = cells.trim().split(/ +/);
      const others = times.map((time, index): Column => [TIMES[index], figure(time, "ms")]);
      results.push({ name, scope: `${suite} > `, main: figure(hz, "hz"), others });
    }
    return results;
  },
  json: (document) =>
    listAt(document, "files").flatMap((file) => listAt(file, "groups")).flatMap((group) =>
      listAt(group, "benchmarks").map((entry) => ({
        name: textAt(entry, "name"),
        scope: `${textAt(group, "fullName")} > `,
        main: figure(fieldOf(entry, "hz"), "hz"),
        others: columns(entry, ["median", ...TIMES], "ms"),
      }))
    ),
};
