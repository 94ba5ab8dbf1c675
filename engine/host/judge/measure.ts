// Runs one of a judge's commands in a tree, under its time limit and the run's.

import { join } from "node:path";
import { formatDuration } from "../../../dsl/duration.ts";
import {
  describeExit,
  type Exit,
  type Processes,
  type RunOptions,
} from "../../base/process/mod.ts";
import type { Segment } from "../../journal/loop_state.ts";
import type { Scale } from "../../journal/metrics.ts";
import { leftBehindHint } from "../../pack/left_behind.ts";
import type { JudgeSettings, Manifest } from "../../pack/manifest/mod.ts";
import type { Tree } from "../workspace/mod.ts";
import { endOfOutput, malformed, type Reading, readingOfBench, readingOfExit } from "./reading.ts";

/** For a step with no limit of its own and nothing to scale one from. */
export const DEFAULT_LIMIT_SECS = 3600;
const MIN_LIMIT_SECS = 120;
const BASELINE_MULTIPLE = 10;
/** A benchmark prints its figures all through its output, and some print much besides. */
const BENCH_OUTPUT_SIZE = 16 * 1024 * 1024;

import { inheritedBy } from "../command_env.ts";
export interface JudgeHost {
  manifest: Manifest;
  processes: Processes;
}

export interface Call extends Pick<RunOptions, "env" | "logFile" | "onLine" | "signal"> {
  /** The run's time ceiling, in epoch milliseconds. */
  deadline?: number;
}

export interface Step extends Call, Pick<RunOptions, "tailSize"> {
  subject: NonNullable<RunOptions["subject"]>;
  command: string;
  cwd: string;
  limitSecs: number;
}

/** The run's time ceiling ended a command, which therefore says nothing about the tree. */
export class OutOfTime extends Error {}

export interface Measured {
  reading: Reading;
  secs: number;
  /** How a `bench_cmd` was read. */
  scale?: Scale;
}

export interface MeasureOptions extends Call {
  /** The series that the reading is for, once it has a baseline. */
  segment?: Segment;
  /** Before that: the scale of its first reading. */
  scale?: Scale;
  /** Runs `holdout_cmd`, which starts in the pack and is told where the tree is. */
  holdout?: boolean;
}

/** Takes one reading. Throws `OutOfTime`, or the signal's reason if it aborts. */
export async function measure(
  host: JudgeHost,
  tree: Tree,
  { segment, scale = segment?.baseline.scale, holdout, ...call }: MeasureOptions,
): Promise<Measured> {
  const { packDir } = host.manifest;
  const judge = host.manifest.judge!;
  const command = holdout ? judge.holdout_cmd! : judgeCommand(judge);
  const cwd = holdout ? packDir : startFolder(host.manifest, tree.dir);
  const env = { ...call.env, ...holdout && { CRUCIBLE_WORKSPACE: tree.dir } };
  const limitSecs = judgeLimit(judge, holdout ? undefined : segment);
  const tailSize = judge.bench_cmd === undefined ? undefined : BENCH_OUTPUT_SIZE;
  const key = holdout ? "holdout_cmd" : judge.bench_cmd === undefined ? "measure_cmd" : "bench_cmd";
  using keptBy = new DisposableStack();
  const subject = { step: key, tree: tree.dir, keptBy };
  const run = async () => {
    await tree.restoreFrozen();
    const startedAt = Date.now();
    return {
      startedAt,
      ...await runStep(host, { ...call, env, command, cwd, limitSecs, tailSize, subject }),
    };
  };
  const first = await run();
  // A benchmark's own clock may have run on while the machine slept.
  const { exit, secs, startedAt } = first.exit.slept && !judge.exact ? await run() : first;
  if (exit.ending === "timeout") {
    const note = `the judge timed out after ${formatDuration(limitSecs)} ([judge].timeout)`;
    return { reading: malformed(note), secs };
  }
  const found = judge.bench_cmd === undefined
    ? { reading: readingOfExit(exit, judge.objective) }
    : readingOfBench(judge, exit, { command, cwd, startedAt, secs, locate: exit.locate }, scale);
  if (found.reading.valid) {
    // A line of our own protocol is in the reading already.
    const stdout = exit.stdout.slice(-65536).replace(/^.*\{.*"valid".*\}\s*$/gm, "");
    const output = holdout
      ? undefined
      : found.reading.output ?? (endOfOutput({ ...exit, stdout }) || undefined);
    return { ...found, reading: { ...found.reading, output }, secs };
  }
  const hint = exit.code === 0 && exit.blocked ||
    !segment && leftBehindHint(command, exit, { packDir, cwd });
  const note = hint ? `${found.reading.note} (${hint})` : found.reading.note;
  return {
    reading: { ...found.reading, note, output: found.reading.output ?? endOfOutput(exit) },
    secs,
  };
}

/** Runs a command that must succeed. If it does not, the invalid reading says what `failed`. */
export async function requireStep(
  host: JudgeHost,
  failed: string,
  step: Step,
): Promise<{ fault?: Reading; secs: number }> {
  const { exit, secs } = await runStep(host, step);
  if (exit.code === 0) return { secs };
  const output = endOfOutput(exit);
  const how = exit.ending === "timeout"
    ? `timed out after ${formatDuration(step.limitSecs)}`
    : describeExit({ ...exit, stderr: output });
  return { fault: { ...malformed(`${failed}: ${how}`), output }, secs };
}

export async function runStep(
  host: JudgeHost,
  { command, limitSecs, deadline = Infinity, ...step }: Step,
): Promise<{ exit: Exit; secs: number }> {
  const { cwd, env, logFile, onLine, signal, tailSize, subject } = step;
  const timeoutMs = Math.max(1, Math.min(limitSecs * 1000, deadline - Date.now()));
  const options = { cwd, timeoutMs, logFile, onLine, signal, tailSize, subject };
  const exit = await host.processes.shell(command, {
    ...options,
    env,
    inherit: inheritedBy(host, "judge"),
  });
  signal?.throwIfAborted();
  if (exit.ending === "timeout" && timeoutMs < limitSecs * 1000) throw new OutOfTime();
  return { exit, secs: exit.durationMs / 1000 };
}

export function judgeCommand({ measure_cmd, bench_cmd }: JudgeSettings): string {
  return bench_cmd ?? measure_cmd!;
}

/** Where the judge's commands start in the tree at `dir`. */
export function startFolder({ workspace: { cwd = "" } }: Manifest, dir: string): string {
  return join(dir, cwd);
}

/** In seconds. Without `[judge].timeout`, a generous multiple of the baseline's time. */
export function judgeLimit({ timeout }: JudgeSettings, segment?: Segment): number {
  return timeout ?? limitAfter(segment?.baseline.secs);
}

/** The limit of a command that took `baselineSecs` on the baseline. */
export function limitAfter(baselineSecs?: number): number {
  if (baselineSecs === undefined) return DEFAULT_LIMIT_SECS;
  return Math.max(MIN_LIMIT_SECS, Math.ceil(baselineSecs * BASELINE_MULTIPLE));
}

/** What a candidate's measurement is told about the run so far. */
export function judgeEnvironment({ baseline, keeps, regime }: Segment): Record<string, string> {
  const { score } = keeps.at(-1) ?? baseline;
  return {
    ...baseline.score !== null && { CRUCIBLE_BASELINE_SCORE: decimal(baseline.score) },
    ...score !== null && { CRUCIBLE_BEST_SCORE: decimal(score) },
    CRUCIBLE_BASELINE_TOTAL: decimal(baseline.total ?? 0),
    ...regimeEnvironment(regime),
  };
}

/** What a kept commit's measurement was told when it was first taken. */
export function environmentAt(segment: Segment, commit?: string): Record<string, string> {
  const index = segment.keeps.findLastIndex((row) => row.commit === commit);
  if (index < 0) return regimeEnvironment(segment.regime);
  return judgeEnvironment({ ...segment, keeps: segment.keeps.slice(0, index) });
}

export const FIRST_REGIME = "default";

export function regimeEnvironment(regime: string): Record<string, string> {
  return regime === FIRST_REGIME ? {} : { CRUCIBLE_REGIME: regime };
}

/** Never with an exponent, which a shell cannot read. */
function decimal(value: number): string {
  const text = String(value);
  if (!text.includes("e")) return text;
  return value.toLocaleString("en-US", { useGrouping: false, maximumSignificantDigits: 21 });
}
