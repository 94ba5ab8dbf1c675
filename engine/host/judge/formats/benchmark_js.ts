// Benchmark.js: the line that `String(event.target)` gives.

import { figure, type Format, NUMBER } from "./format.ts";

const CYCLE = new RegExp(String.raw`^\s*(\S.*?) +x +(${NUMBER}) (ops/sec) +(?:±|\+/-)`);

export const benchmarkJs: Format = {
  name: "benchmark.js",
  text: (lines) =>
    lines.flatMap((line) => {
      const [, name, rate, unit] = CYCLE.exec(line) ?? [];
      return name ? [{ name, main: figure(rate, unit) }] : [];
    }),
};
