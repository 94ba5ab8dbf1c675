// Google Benchmark. Real time is the main figure; CPU time and counters are the others.

import { fieldOf, isObject, type Json } from "../../../../dsl/json.ts";
import { listAt } from "../../../../dsl/json_paths.ts";
import { type Column, figure, type Format, NUMBER, type Result, textAt } from "./format.ts";

const HEADER = /^Benchmark +Time +CPU +Iterations(.*)/;
const ROW = new RegExp(
  String.raw`^(\S.*?) +(${NUMBER}) ([mun]?s) +(${NUMBER}) [mun]?s +(\d+)(?: +(.*))?$`,
);
const FAILED = /^(\S.*?) +ERROR OCCURRED: '(.*)'/;
const COUNTER = new RegExp(String.raw`^(${NUMBER})(?:([kKMGT])(i?)|([munp]))?(/s|s)?$`);
const RATE_UNITS = new Map([["bytes_per_second", "B/s"], ["items_per_second", "items/s"]]);
/** Every other number of an entry is a counter. */
const BOOKKEEPING = /^(\w+_index|repetitions|threads|iterations|real_time|cpu_time)$/;

export const googleBenchmark: Format = {
  name: "google-benchmark",
  command: /\s--benchmark_[a-z]/,
  repeated: "sample",
  text(lines) {
    const rows: Row[] = [];
    let titles: string[] | undefined;
    for (const line of lines) {
      titles = HEADER.exec(line)?.[1].trim().split(/ +/) ?? titles;
      if (!titles) continue;
      const [, failed, error] = FAILED.exec(line) ?? [];
      if (failed) rows.push({ name: failed, error: error || "it failed" });
      const [, name, time, unit, cpu, iterations, rest = ""] = ROW.exec(line) ?? [];
      if (!name) continue;
      const others: Column[] = [["cpu", figure(cpu, unit)], ...printedCounters(rest, titles)];
      rows.push({ name, main: figure(time, unit), others, iterations });
    }
    return samples(markStatistics(rows));
  },
  json: (document) =>
    samples(
      listAt(document, "benchmarks").filter((entry) => textAt(entry, "time_unit")).map(inJson),
    ),
};

/** A run, or a statistic over the runs of `--benchmark_repetitions`. */
type Row = Result & { statistic?: string; iterations?: string };

/** The runs themselves, or their median where only statistics are reported. */
function samples(rows: Row[]): Result[] {
  const ran = new Set(rows.filter(({ statistic }) => !statistic).map(({ name }) => name));
  return rows.filter(({ name, statistic }) =>
    !statistic || (statistic === "median" && !ran.has(name))
  );
}

/** A suffix alone proves nothing, as a benchmark may be called `BM_running_mean`. */
function markStatistics(rows: Row[]): Row[] {
  let stem = "";
  let repetitions: string | undefined;
  return rows.map((row, index) => {
    const start = /^(.+)_mean$/.exec(row.name)?.[1];
    const following = rows.slice(index + 1, index + 3).map(({ name }) => name).join(" ");
    if (start && following === `${start}_median ${start}_stddev`) {
      [stem, repetitions] = [start, row.iterations];
    }
    if (!stem || !row.name.startsWith(`${stem}_`) || row.iterations !== repetitions) return row;
    return { ...row, name: stem, statistic: row.name.slice(stem.length + 1) };
  });
}

/** `name=value` pairs, or values under titles with `--benchmark_counters_tabular`. */
function printedCounters(text: string, titles: string[]): Column[] {
  const tabular = titles[0] !== "" && titles[0] !== "UserCounters...";
  return text.split(/ +/).flatMap((word, index): Column[] => {
    const [name, printed = ""] = tabular ? [titles[index], word] : word.split("=");
    const [, number, big, binary, small, per = ""] = COUNTER.exec(printed) ?? [];
    if (!name || !number) return [];
    const base = binary || name === "bytes_per_second" ? 1024 : 1000;
    const factor = big
      ? base ** ("KMGT".indexOf(big.toUpperCase()) + 1)
      : 1000 ** -(small ? "munp".indexOf(small) + 1 : 0);
    return [[name, figure(Number(number) * factor, RATE_UNITS.get(name) ?? per)]];
  });
}

function inJson(entry: Json): Row {
  const name = textAt(entry, "run_name") || textAt(entry, "name");
  if (fieldOf(entry, "error_occurred")) {
    return { name, error: textAt(entry, "error_message") || "it failed" };
  }
  if (fieldOf(entry, "skipped")) return { name };
  const unit = textAt(entry, "time_unit");
  const counters = Object.entries(isObject(entry) ? entry : {})
    .filter(([key, value]) => typeof value === "number" && !BOOKKEEPING.test(key))
    .map(([key, value]): Column => [key, figure(value, RATE_UNITS.get(key) ?? "")]);
  return {
    name,
    statistic: textAt(entry, "aggregate_name"),
    main: figure(fieldOf(entry, "real_time"), unit),
    others: [["cpu", figure(fieldOf(entry, "cpu_time"), unit)], ...counters],
  };
}
