// `go test -bench`, plain or with `-json`.

import { tryParseJson } from "../../../../dsl/json.ts";
import { type Column, figure, type Format, NUMBER, type Result, textAt } from "./format.ts";

const NAME = /^(Benchmark(?!\p{Ll})\S*?)(?:\s*\t|$|\s+(?=\d+\s))/u;
const FIGURES = new RegExp(String.raw`(?:^|\s)\d+((?:\s+${NUMBER} \S+)+)\s*$`);
const ENDED = /--- (FAIL|SKIP): (Benchmark\S*)/;

export const go: Format = {
  name: "go",
  command: /\bgo\s+test\b.*\s--?(?:test\.)?bench\b/,
  repeated: "sample",
  text(lines) {
    const results: Result[] = [];
    let scope = "";
    // Go prints the name, runs the benchmark, then prints the figures: logging lands in between.
    let running: string | undefined;
    for (const line of withoutEvents(lines)) {
      if (line.startsWith("pkg: ")) [scope, running] = [`${line.slice(5).trim()}.`, undefined];
      const [, ending, ended] = ENDED.exec(line) ?? [];
      if (ended) {
        results.push({ name: ended, scope, ...ending === "FAIL" && { error: "it failed" } });
        running = undefined;
        continue;
      }
      running = (NAME.exec(line) ?? /(Benchmark[^\sa-z]\S*) *\t/.exec(line))?.[1] ?? running;
      const printed = running && FIGURES.exec(line)?.[1];
      if (!printed || !printed.includes("/")) continue;
      const figures = [...printed.matchAll(/(\S+) (\S+)/g)].map(([, n, unit]) => figure(n, unit));
      const main = figures.find(({ unit }) => unit === "ns/op");
      // Without a time, only Go's own tabs tell its figures from a line of a log.
      if (!main && !line.includes("\t")) continue;
      const others = figures.filter((found) => found !== (main ?? figures[0]))
        .map((found): Column => [found.unit, found]);
      results.push({ name: running!, scope, main: main ?? figures[0], others });
      running = undefined;
    }
    return results;
  },
};

/** `-json` wraps the same text in events, cut anywhere and mixed among packages. */
function withoutEvents(lines: string[]): string[] {
  const events = lines.filter((line) => /^\{.*"Action":"output"/.test(line)).map(tryParseJson);
  if (events.length === 0) return lines;
  return [...Map.groupBy(events, (event) => textAt(event, "Package")).values()]
    .flatMap((group) => group.map((event) => textAt(event, "Output")).join("").split("\n"));
}
