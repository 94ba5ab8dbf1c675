// Runs a judge once. The loop, the holdout, `check` and `verify` all measure through here.

import { formatDuration } from "../../../dsl/duration.ts";
import type { Segment } from "../../journal/loop_state.ts";
import type { JudgeSettings } from "../../pack/manifest/mod.ts";
import { leftBehindHint } from "../../pack/left_behind.ts";
import type { Processes, RunOptions } from "../../base/process/mod.ts";
import type { Tree } from "../workspace/mod.ts";
import { malformed, type Reading, readingOfExit } from "./reading.ts";

/** For a step with no limit of its own and nothing to scale one from. */
export const DEFAULT_LIMIT_SECS = 3600;
const MIN_LIMIT_SECS = 120;
const BASELINE_MULTIPLE = 10;

export interface MeasureOptions extends Pick<RunOptions, "env" | "logFile" | "onLine" | "signal"> {
  processes: Processes;
  /** Default to `measure_cmd`, started in the tree. */
  command?: string;
  cwd?: string;
  limitSecs?: number;
  /** The run's time ceiling, in epoch milliseconds. */
  deadline?: number;
  /** For a first reading: a failure then names a file that stayed behind in the pack. */
  packDir?: string;
}

export interface Measured {
  reading: Reading;
  secs: number;
  /** The run's time ceiling ended it, so it says nothing about the tree. */
  outOfTime: boolean;
}

/** Throws the signal's reason if it aborts. */
export async function measure(
  judge: JudgeSettings,
  tree: Tree,
  options: MeasureOptions,
): Promise<Measured> {
  const { processes, command = judge.measure_cmd, cwd = tree.dir, deadline = Infinity } = options;
  const { limitSecs = judgeLimit(judge), env, logFile, onLine, signal, packDir } = options;
  await tree.restoreFrozen();
  const began = Date.now();
  const timeoutMs = Math.max(1, Math.min(limitSecs * 1000, deadline - began));
  const exit = await processes.shell(command, { cwd, env, timeoutMs, logFile, onLine, signal });
  signal?.throwIfAborted();
  const expired = exit.ending === "timeout";
  const reading = expired
    ? malformed(`the judge timed out after ${formatDuration(limitSecs)} ([judge].timeout)`)
    : readingOfExit(exit, judge.objective);
  const hint = packDir && leftBehindHint(command, exit, { packDir, cwd });
  return {
    reading: hint ? { ...reading, note: `${reading.note} (${hint})` } : reading,
    secs: (Date.now() - began) / 1000,
    outOfTime: expired && timeoutMs < limitSecs * 1000,
  };
}

/** In seconds. Without `[judge].timeout`, a generous multiple of the baseline's time. */
export function judgeLimit({ timeout }: JudgeSettings, segment?: Segment): number {
  const baselineSecs = segment?.baseline.secs;
  if (timeout !== undefined || baselineSecs === undefined) return timeout ?? DEFAULT_LIMIT_SECS;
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
