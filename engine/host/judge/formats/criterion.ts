// `cargo bench` with Criterion. Of an interval's three figures, the middle one is the estimate.

import { figure, type Format, NUMBER, type Result } from "./format.ts";

/** A change since the last run has the same shape, but with no space before its `%`. */
const INTERVAL = new RegExp(
  String.raw`(time|thrpt): +\[ *${NUMBER} +\S+ +(${NUMBER}) +(\S+) +${NUMBER} +[^\s\]]+ *\]`,
);

export const criterion: Format = {
  name: "criterion",
  command: /\bcargo\s+(?:\+\S+\s+)?criterion\b/,
  text(lines) {
    const results: Result[] = [];
    lines.forEach((line, row) => {
      const found = INTERVAL.exec(line);
      if (!found) return;
      const [, label, value, unit] = found;
      if (label === "thrpt") return results.at(-1)?.others?.push([label, figure(value, unit)]);
      // A long name has the line above to itself.
      const name = line.slice(0, found.index).trim() || lines[row - 1]?.trim();
      if (name) results.push({ name, main: figure(value, unit), others: [] });
    });
    return results;
  },
};
