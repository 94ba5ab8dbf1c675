// `cargo bench` with `#[bench]`, and Criterion's `--output-format bencher`.

import { figure, type Format, NUMBER, type Result } from "./format.ts";

const NAME = /^test (.+?) +\.\.\. /;
const FIGURES = new RegExp(
  String.raw`(?:^|\s)bench: +(${NUMBER}) (\S+/iter) \(\+/- ${NUMBER}\)(?: = (${NUMBER}) (MB/s))?`,
);

export const libtest: Format = {
  name: "libtest",
  command: /\bcargo\s+(?:\+\S+\s+)?bench\b/,
  text(lines) {
    const results: Result[] = [];
    // With `--nocapture`, what the benchmark prints lands between its name and its figures.
    let name: string | undefined;
    for (const line of lines) {
      name = NAME.exec(line)?.[1] ?? name;
      const [, time, unit, rate, rateUnit] = FIGURES.exec(line) ?? [];
      if (!name || !time) continue;
      const others: Result["others"] = rate ? [[rateUnit, figure(rate, rateUnit)]] : [];
      results.push({ name, main: figure(time, unit), others });
      name = undefined;
    }
    return results;
  },
};
