// hyperfine. A benchmark is named by its command, or by `--command-name`.

import { fieldOf } from "../../../../dsl/json.ts";
import { listAt } from "../../../../dsl/json_paths.ts";
import { columns, figure, type Format, NUMBER, type Result, textAt } from "./format.ts";

const TIME = String.raw`(${NUMBER}) (\S?s)\b`;
const NAME = /^Benchmark #?\d+: (.+)/;
const MEAN = new RegExp(String.raw`^ +Time \((?:mean|abs) .*?\): +${TIME}`);
const OTHERS = Object.entries({
  user: String.raw`^ +Time .*\[User: `,
  system: String.raw`^ +Time .*, System: `,
  min: String.raw`^ +Range \(.*\): +`,
  max: String.raw`^ +Range \(.*\): .* `,
}).map(([column, before]) => [column, new RegExp(before + TIME)] as const);

export const hyperfine: Format = {
  name: "hyperfine",
  command: /(?:^|[\s/])hyperfine\s/,
  text(lines) {
    const results: Result[] = [];
    for (const line of lines) {
      const name = NAME.exec(line)?.[1].trim();
      if (name) results.push({ name, others: [] });
      const result = results.at(-1);
      if (!result) continue;
      const [, mean, unit] = MEAN.exec(line) ?? [];
      if (mean) result.main = figure(mean, unit);
      for (const [column, pattern] of OTHERS) {
        const [, value, unit] = pattern.exec(line) ?? [];
        if (value) result.others!.push([column, figure(value, unit)]);
      }
    }
    return results;
  },
  json: (document) =>
    listAt(document, "results").filter((entry) =>
      textAt(entry, "command") && fieldOf(entry, "times")
    ).map((entry) => {
      const others = columns(entry, ["median", "min", "max", "user", "system"], "s");
      const peaks = listAt(entry, "memory_usage_byte").map(Number);
      if (peaks.length > 0) {
        others.push([
          "memory",
          figure(peaks.reduce((a, b) => a > b ? a : b), "B"),
        ]);
      }
      return { name: textAt(entry, "command"), main: figure(fieldOf(entry, "mean"), "s"), others };
    }),
};
