// Runs the commands of `[world]`, for the loop, the holdout, the broker, `check` and `verify`.

import { formatDuration } from "../../dsl/duration.ts";
import type { LoopRow } from "../journal/loop_events.ts";
import type { Manifest } from "../pack/manifest/mod.ts";
import { describeExit, type Exit, type Processes, type RunOptions } from "../base/process/mod.ts";
import { inheritedBy } from "./command_env.ts";
import { DEFAULT_LIMIT_SECS } from "./judge/measure.ts";

export type WorldCommand = "apply_cmd" | "snapshot_cmd" | "restore_cmd";

export type Call = Omit<RunOptions, "cwd" | "timeoutMs"> & { deadline?: number };

export interface WorldResult {
  stdout: string;
  /** Why it failed, if it did. */
  failure?: string;
  ending?: Exit["ending"];
}

export const BASELINE_IS_NOT_APPLIED = "apply_cmd does not run on the untouched tree, so a build " +
  "that the judge needs belongs in [workspace].prepare_cmd too";

/** Runs a `[world]` command in `cwd`, if the manifest has it. Throws if the signal aborts. */
export async function runWorldCommand(
  host: { manifest: Manifest; processes: Processes },
  key: WorldCommand,
  cwd: string,
  { deadline = Infinity, ...options }: Call = {},
): Promise<WorldResult> {
  const { manifest: { world }, processes } = host;
  const command = world[key];
  if (command === undefined) return { stdout: "" };
  const limitSecs = world.timeout ?? DEFAULT_LIMIT_SECS;
  const timeoutMs = Math.max(1, Math.min(limitSecs * 1000, deadline - Date.now()));
  const exit = await processes.shell(command, {
    ...options,
    inherit: inheritedBy(host, "world"),
    cwd,
    timeoutMs,
    keepBackground: true,
    subject: { step: key, tree: cwd },
  });
  options.signal?.throwIfAborted();
  const { stdout, ending } = exit;
  if (ending === "exited" && exit.code === 0) return { stdout };
  const how = ending === "timeout"
    ? `timed out after ${formatDuration(limitSecs)} ([world].timeout)`
    : `failed: ${describeExit(exit)}`;
  return { stdout, ending, failure: `${key} ${how}` };
}

/** What `snapshot_cmd` printed when the row was kept. */
export function worldToken({ kept_snap = "" }: LoopRow): string | undefined {
  const tab = kept_snap.indexOf("\t");
  return tab < 0 ? undefined : kept_snap.slice(tab + 1);
}
