// Reads the output of a benchmark command. The baseline's first reading finds out the format and
// fixes a scale; later readings are held to it, so a candidate cannot choose how it is scored.

import type { Json } from "../../../../dsl/json.ts";
import { didYouMean } from "../../../../dsl/suggest.ts";
import { type Direction, metricsNamed, type Scale } from "../../../journal/metrics.ts";
import { benchmarkJs } from "./benchmark_js.ts";
import { criterion } from "./criterion.ts";
import { denoBench } from "./deno_bench.ts";
import type { Format, Result } from "./format.ts";
import { go } from "./go.ts";
import { googleBenchmark } from "./google_benchmark.ts";
import { hyperfine } from "./hyperfine.ts";
import { jmh } from "./jmh.ts";
import { printedDocuments, writtenDocuments } from "./json_documents.ts";
import { libtest } from "./libtest.ts";
import { plainLines } from "./plain_lines.ts";
import { pytestBenchmark } from "./pytest_benchmark.ts";
import { listed, newScale, type Problem, type Scored, scoreOn } from "./score.ts";
import { labelledLines, loneFigures, metricLines } from "./script_lines.ts";
import { type Found, tally } from "./tally.ts";
import { vitest } from "./vitest.ts";

export { plainLines };

const TOOLS: Format[] = [
  go,
  libtest,
  criterion,
  pytestBenchmark,
  googleBenchmark,
  jmh,
  hyperfine,
  denoBench,
  vitest,
  benchmarkJs,
];

const WALL = "wall";
const JSON_SUFFIX = "-json";
const MAX_RESULT_LINE = 2000;
const ECHO_LINES = 4;

export interface BenchOutput {
  command: string;
  cwd: string;
  stdout: string;
  stderr: string;
  /** In epoch milliseconds. */
  startedAt: number;
  /** Where the files that it names lie, if it ran in a sandbox. */
  locate?(path: string): string | undefined;
  /** Wall time. */
  secs: number;
}

export interface Wanted {
  metric?: string;
  direction?: Direction;
  /** With it, the other two are not looked at. */
  scale?: Scale;
}

/** With `format: "json"`, the reading is that line of the judge protocol. */
export type BenchReading = Scored | { format: "json"; line: string } | Problem;

/** What one format found in the text or in JSON. `id` says which, and goes into the scale. */
type Source = Found & { id: string };

export function readBench(output: BenchOutput, wanted: Wanted = {}): BenchReading {
  const stdout = plainLines(output.stdout);
  const line = stdout.findLast((line) => line.trimStart().startsWith("{"))?.trim();
  const { scale, metric } = wanted;
  if (scale?.format === "json") {
    if (line) return { format: "json", line };
    return {
      problem: 'the output lacks a line like {"valid": true, "score": 3}, as the baseline had',
    };
  }
  if (!scale && line && speaksProtocol(line, metric)) return { format: "json", line };

  const sources = findSources(output, stdout);
  if (!scale) return firstReading(output.command, stdout.filter(mayBeResult), sources, wanted);
  const pinned = scale.format.split("+").flatMap((id) => sources.filter((it) => it.id === id));
  return scoreOn(scale, tally(pinned, scale.units));
}

/** A broken line is still meant as ours, and its reader says what is wrong with it. */
function speaksProtocol(line: string, metric?: string): boolean {
  return /"valid"\s*:/.test(line) || (metric === undefined && /"score"\s*:/.test(line));
}

/** No tool prints a result this long, and patterns take too long on a dump of data. */
function mayBeResult(line: string): boolean {
  return line.length <= MAX_RESULT_LINE;
}

/** Each tool's JSON comes before its text, which has fewer digits. */
function findSources(output: BenchOutput, stdout: string[]): Source[] {
  // Stdout comes last, to have the last word on a script's figure.
  const lines = [...plainLines(output.stderr), ...stdout].filter(mayBeResult);
  const documents = [...writtenDocuments(output, lines), ...printedDocuments(stdout)];
  const wall: Format = {
    name: WALL,
    text: () => [{ name: WALL, main: { value: output.secs, unit: "s" } }],
  };
  // The same benchmark runs in several copies of the repository.
  const portable = (results: Result[]) =>
    results.map((result) => ({ ...result, name: result.name.replaceAll(`${output.cwd}/`, "./") }));
  return [...TOOLS, metricLines, labelledLines, wall].flatMap((format) => [
    { id: format.name + JSON_SUFFIX, format, results: portable(resultsInJson(format, documents)) },
    { id: format.name, format, results: portable(format.text(lines)) },
  ]).filter(({ results }) => results.some(({ main, error }) => main || error));
}

/** A report that was both saved and printed counts once. */
function resultsInJson({ json }: Format, documents: Json[]): Result[] {
  const reports = json ? documents.map(json) : [];
  return [...new Map(reports.map((results) => [JSON.stringify(results), results])).values()].flat();
}

function firstReading(
  command: string,
  stdout: string[],
  sources: Source[],
  { metric, direction }: Wanted,
): Scored | Problem {
  const from = (name: string) => sources.filter(({ format }) => format.name === name).slice(0, 1);
  const tools = TOOLS.flatMap(({ name }) => from(name));
  const declared = [...tools, ...from(metricLines.name)];
  const score = (used: Source[], names: string[]) => {
    const found = tally(used);
    const scale = newScale(used.map(({ id }) => id).join("+"), found, names, direction);
    return "problem" in scale ? scale : scoreOn(scale, found);
  };

  if (metric !== undefined) {
    for (const extra of [[], from(labelledLines.name), from(WALL)]) {
      const used = [...declared, ...extra];
      const { metrics, errors } = tally(used);
      if (errors.has(metric)) return failed(metric, errors.get(metric)!);
      const names = metricsNamed(metrics, metric);
      if (names.length > 0) return score(used, names);
    }
    return unknownMetric(metric, declared.length > 0 ? declared : from(labelledLines.name));
  }
  if (declared.length === 0) {
    return whyNotWallTime(command, stdout, direction) ?? score(from(WALL), [WALL]);
  }
  const { metrics, measured, errors } = tally(tools.length > 0 ? tools : declared);
  for (const [name, error] of errors) return failed(name, error);
  // A tool measures nothing where the compiler removed the work, and no change can improve on that.
  const measurable = measured.filter((name) => tools.length === 0 || metrics[name].value !== 0);
  return score(declared, measurable.length > 0 ? measurable : measured);
}

function failed(name: string, error: string): Problem {
  return {
    problem: `the benchmark ${listed([name])} has no result: ${error}; ` +
      "mend it, or pick another with --metric",
  };
}

function unknownMetric(metric: string, sources: Source[]): Problem {
  const { metrics, measured } = tally(sources);
  const names = [...new Set([...measured, ...Object.keys(metrics)])];
  const offer = names.length > 0
    ? `it has ${listed(names)}${didYouMean(metric, names)}`
    : `print a line like "METRIC ${metric}=1.5" or "${metric}: 1.5"`;
  return { problem: `--metric ${listed([metric])} matches nothing in the output; ${offer}` };
}

/** Wall time is for a command that has no figure to give, not for one that was misread. */
function whyNotWallTime(
  command: string,
  stdout: string[],
  direction?: Direction,
): Problem | undefined {
  const orTime = `or give --metric ${WALL} to score the command's wall time`;
  // npm and make start by printing the command that they run.
  const commands = [command, ...stdout.slice(0, ECHO_LINES)];
  const tool = TOOLS.find((tool) => commands.some((text) => tool.command?.test(text)));
  if (tool) {
    return {
      problem: `the command runs benchmarks (${tool.name}) but its output has no result; ` +
        `check that its filter matches one and that its output is not hidden, ${orTime}`,
    };
  }
  // A bare whole number is more likely a count or a checksum than a measurement.
  const figures = loneFigures(stdout)
    .filter(({ main }) => direction === "higher" || main!.unit || !Number.isInteger(main!.value));
  if (figures.length > 0) {
    const names = listed([...new Set(figures.map(({ name }) => name))]);
    return { problem: `the command prints ${names}; pick the score with --metric NAME, ${orTime}` };
  }
  if (direction === "higher") {
    return {
      problem: "the command prints no figure, and a higher wall time is no gain; " +
        'print a line like "METRIC name=1.5", or leave out --higher',
    };
  }
}
