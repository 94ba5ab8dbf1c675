// Reaches a live run from another process, through its state folder.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../../../../dsl/errors.ts";
import type { Input } from "../../../journal/loop_events.ts";
import { JOURNAL_FILE, readRun, type RunState } from "../../../journal/mod.ts";
import { liveRun } from "../../../runtime/run/lock.ts";
import { admit } from "../../../journal/control_ledger.ts";

const POLL_MS = 50;
const STOP_WAIT_MS = 120_000;

export function sendInput(stateDir: string, input: Input): void {
  const hint = input.input === "steer" ? "; STEER.md in the pack steers the next loop" : "";
  const { loop } = running(stateDir, hint);
  if (!loop) throw new UserError(`the run in ${stateDir} is a playbook or is still setting up`);
  if ((input.input === "approve" || input.input === "deny") && !loop.approval) {
    throw new UserError("no approval is pending");
  }
  admit(stateDir, input);
}

/** Returns whether the run has ended: a graceful stop is not waited for. */
export async function stopRun(stateDir: string, { graceful = false } = {}): Promise<boolean> {
  const { pid, loop } = running(stateDir);
  if (graceful) {
    sendInput(stateDir, { input: "stop" });
    return false;
  }
  // A loop may be one part of a larger program, which a signal would end as a whole.
  if (loop) admit(stateDir, { input: "abort" });
  else if (pid > 0) Deno.kill(pid, "SIGTERM");
  for (const began = Date.now(); liveRun(stateDir)?.pid === pid; await sleep(POLL_MS)) {
    if (Date.now() - began < STOP_WAIT_MS) continue;
    throw new UserError(`process ${pid} was told to stop, and is still running after two minutes`);
  }
  return true;
}

function running(stateDir: string, hint = ""): { pid: number; loop?: RunState["loop"] } {
  const live = liveRun(stateDir);
  if (!live) throw new UserError(`no run is live in ${stateDir}${hint}`);
  const state = existsSync(join(stateDir, JOURNAL_FILE)) ? readRun(stateDir) : undefined;
  // A journal that has ended is the previous run's.
  return { ...live, loop: state?.loop.settings && !state.shutdown ? state.loop : undefined };
}
