// Finding processes by a mark in their environment. A process id alone proves nothing after a
// crash, and `setsid` escapes a process group, but the environment is inherited.

import type { Buffer } from "node:buffer";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { shortDigest } from "../text/digest.ts";

const MARK = "CRUCIBLE_OWNER_";
const LINUX = Deno.build.os === "linux";
const POLL_MS = 25;
const POLITE_ROUNDS = 20;
const MAX_ROUNDS = 200;
/** Within this time, process ids cannot have gone all the way round. */
const BRIEF_MS = 1000;
const MAX_NEW_IDS = 256;

/** Each token has a variable of its own, so a nested run's children carry both runs' marks. */
export function markVariable(token: string): string {
  return MARK + shortDigest(token).slice(0, 16);
}

/** Whether a run started this process, as a task or an agent or through one. */
export function isInsideRun(): boolean {
  return Object.keys(Deno.env.toObject()).some((name) => name.startsWith(MARK));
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

/**
 * False if the command that had the id `pid` has surely left nothing. Looking at every process
 * would cost more than a brief command does, so this looks at the ids given out since.
 */
export function mayHaveLeft(mark: string, pid: number, elapsedMs: number): boolean {
  if (!LINUX || elapsedMs > BRIEF_MS) return true;
  // The newest id is read again after each pass, as a daemon forks and its parent exits.
  for (let next = pid + 1;;) {
    const newest = Number(procFile("loadavg")?.toString().split(" ").at(-1));
    if (!(newest >= pid && newest - pid <= MAX_NEW_IDS)) return true;
    if (next > newest) return false;
    for (; next <= newest; next++) {
      if (!existsSync(`/proc/${next}`)) continue;
      const environment = procFile(`${next}/environ`);
      if (environment?.includes(mark) || isStarting(next, environment)) return true;
    }
  }
}

/** Whether anything was there to get the signal. A negative `pid` names a process group. */
export function sendSignal(pid: number, signal: Deno.Signal | 0): boolean {
  try {
    Deno.kill(pid, signal);
    return true;
  } catch {
    return false;
  }
}

async function findMarked(mark: string): Promise<number[]> {
  if (!LINUX) {
    const args = ["-axwwE", "-o", "pid=,ppid=,pgid=,command="];
    const { stdout } = await new Deno.Command("/bin/ps", { args, clearEnv: true }).output();
    return markedFamily(new TextDecoder().decode(stdout), mark);
  }
  const found: number[] = [];
  let pids = readdirSync("/proc").map(Number).filter(Boolean);
  for (let tries = 0; pids.length > 0 && tries < 10; tries++) {
    if (tries > 0) await sleep(5);
    pids = pids.filter((pid) => {
      const environment = procFile(`${pid}/environ`);
      if (environment?.includes(mark)) found.push(pid);
      return isStarting(pid, environment);
    });
  }
  return found;
}

/**
 * The marked processes in a table of `pid ppid pgid command`. macOS hides the environment of its own
 * programs, so the descendants of a marked process count too, and so does the group that it leads.
 */
export function markedFamily(table: string, mark: string): number[] {
  const rows = [...table.matchAll(/^\s*(\d+)\s+(\d+)\s+(\d+)(.*)$/gm)];
  const family = new Set(rows.filter((row) => row[4].includes(mark)).map(([, pid]) => pid));
  for (const member of family) {
    for (const [, pid, parent, group] of rows) {
      if (parent === member || group === member) family.add(pid);
    }
  }
  return [...family].map(Number);
}

/** In the middle of `exec`, a process has neither an environment nor arguments. */
function isStarting(pid: number, environment?: Buffer): boolean {
  if (environment?.length !== 0) return false;
  const status = procFile(`${pid}/status`)?.toString() ?? "";
  return /^State:\s+[RD][^]*^VmSize/m.test(status) && procFile(`${pid}/cmdline`)?.length === 0;
}

function procFile(name: string): Buffer | undefined {
  try {
    return readFileSync(`/proc/${name}`);
  } catch {
    return undefined; // Gone already, or another user's.
  }
}
