// Reaches a live run from another process, through its state folder.

import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../../../dsl/errors.ts";
import type { Input } from "../../journal/loop_events.ts";
import type { RunState } from "../../journal/mod.ts";
import { recordedRun } from "../../journal/read.ts";
import { liveRun } from "./lock.ts";
import { admit } from "../../journal/control_ledger.ts";

const POLL_MS = 50;
const STOP_WAIT_MS = 120_000;

/** A run that waits without a process takes the input in when it is resumed. */
export function sendInput(stateDir: string, input: Input): void {
  const recorded = recordedRun(stateDir);
  const hint = input.input === "steer" ? "; STEER.md in the pack steers the next one" : "";
  const isAnswer = input.input === "approve" || input.input === "deny";
  const waits = recorded?.shutdown?.outcome === "waiting" || (isAnswer && recorded?.loop.approval);
  const state = waits ? recorded : running(stateDir, hint).state;
  if (!state) throw new UserError(`the run in ${stateDir} is still setting up`);
  if (isAnswer && !state.loop.approval) throw new UserError("no approval is pending");
  if (input.input === "rescope" && !state.loop.settings) {
    throw new UserError("only a research loop can be re-scoped");
  }
  admit(stateDir, input);
}

/** Returns whether the run has ended: a graceful stop is not waited for. */
export async function stopRun(stateDir: string, { graceful = false } = {}): Promise<boolean> {
  const { pid, state } = running(stateDir);
  if (graceful) {
    sendInput(stateDir, { input: "stop" });
    return false;
  }
  // A run may be one part of a larger program, which a signal would end as a whole.
  if (state) admit(stateDir, { input: "abort" });
  else if (pid > 0) Deno.kill(pid, "SIGTERM");
  for (const began = Date.now(); liveRun(stateDir)?.pid === pid; await sleep(POLL_MS)) {
    if (Date.now() - began < STOP_WAIT_MS) continue;
    throw new UserError(`process ${pid} was told to stop, and is still running after two minutes`);
  }
  return true;
}

function running(stateDir: string, hint = ""): { pid: number; state?: RunState } {
  const live = liveRun(stateDir);
  if (!live) throw new UserError(`no run is live in ${stateDir}${hint}`);
  const state = recordedRun(stateDir);
  // A journal that has ended is the previous run's.
  return { ...live, state: state?.start && !state.shutdown ? state : undefined };
}
