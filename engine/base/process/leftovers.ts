// Finding processes by a mark in their environment. A process id alone proves nothing after a
// crash, and `setsid` escapes a process group, but the environment is inherited.

import { Buffer } from "node:buffer";
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { digestOf } from "../text/digest.ts";

const POLL_MS = 25;
const POLITE_ROUNDS = 20;
const MAX_ROUNDS = 200;

/** Each token has a variable of its own, so a nested run's children carry both runs' marks. */
export function markVariable(token: string): string {
  return `CRUCIBLE_OWNER_${digestOf(token).slice(0, 16)}`;
}

/** Ends every process started under `token`, and returns how many there were. */
export function endLeftovers(token: string): Promise<number> {
  return endMarked(`${markVariable(token)}=`);
}

/** Ends processes whose environment holds `mark`. Looks again until none is left, as they fork. */
export async function endMarked(mark: string): Promise<number> {
  const seen = new Set<number>();
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const pids = (await findMarked(mark)).filter((pid) => pid !== Deno.pid);
    if (pids.length === 0) break;
    for (const pid of pids) {
      if (round >= POLITE_ROUNDS) sendSignal(pid, "SIGKILL");
      else if (!seen.has(pid)) sendSignal(pid, "SIGTERM");
      seen.add(pid);
    }
    await sleep(POLL_MS);
  }
  return seen.size;
}

/** Whether anything was there to get the signal. A negative `pid` names a process group. */
export function sendSignal(pid: number, signal: Deno.Signal): boolean {
  try {
    Deno.kill(pid, signal);
    return true;
  } catch {
    return false;
  }
}

async function findMarked(mark: string): Promise<number[]> {
  if (Deno.build.os === "linux") {
    return readdirSync("/proc").map(Number).filter((pid) => pid && environOf(pid).includes(mark));
  }
  const args = ["-axwwE", "-o", "pid=,command="];
  const { stdout } = await new Deno.Command("/bin/ps", { args, clearEnv: true }).output();
  const lines = new TextDecoder().decode(stdout).split("\n");
  return lines.filter((line) => line.includes(mark)).map((line) => parseInt(line)).filter(Boolean);
}

function environOf(pid: number): Buffer {
  try {
    return readFileSync(`/proc/${pid}/environ`);
  } catch {
    return Buffer.alloc(0); // Gone already, or another user's.
  }
}
