// One run at a time in a state folder. The system releases the lock when its holder dies, and the
// token left in the file lets the next run end whatever that one left running.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../../../dsl/errors.ts";
import { LOCK_FILE } from "../../journal/layout.ts";
import { endLeftovers } from "../../base/process/mod.ts";
import { shellQuote } from "../../base/text/format.ts";

/** `liveRun` holds the lock for an instant, which must not turn a starting run away. */
const TRIES = 5;

export interface StateLock extends Disposable {
  /** Marks this run's processes. */
  token: string;
  /** How many processes of a dead run were ended. */
  leftovers: number;
}

export async function lockState(stateDir: string): Promise<StateLock> {
  const path = join(stateDir, LOCK_FILE);
  const file = Deno.openSync(path, { create: true, read: true, write: true });
  for (let tries = 1; !file.tryLockSync(true); tries++) {
    await sleep(20);
    if (tries < TRIES) continue;
    file.close();
    throw new UserError(
      `another run (process ${
        readHolder(path).pid
      }) is using ${stateDir}. Wait for it, or end it ` +
        `with: crucible stop --state-dir ${shellQuote(stateDir)}`,
    );
  }
  try {
    const deadToken = readHolder(path).token;
    const leftovers = deadToken ? await endLeftovers(deadToken) : 0;
    const token = crypto.randomUUID();
    Deno.writeTextFileSync(path, `${Deno.pid} ${token}\n`);
    const dispose = () => {
      try {
        file.truncateSync();
      } finally {
        release(file);
      }
    };
    return { token, leftovers, [Symbol.dispose]: dispose };
  } catch (error) {
    file.close();
    throw error;
  }
}

/** Runs with different state folders would otherwise reset each other's work. */
export function lockWorkspace(dir: string): Disposable | undefined {
  if (!existsSync(dir)) return;
  const folder = Deno.openSync(dir);
  try {
    if (folder.tryLockSync(true)) return { [Symbol.dispose]: () => release(folder) };
  } catch {
    // Some network file systems cannot lock a folder.
    return folder;
  }
  folder.close();
  throw new UserError(
    `a run with another state folder is using the workspace ${dir}. Wait for it, or run a copy of the pack`,
  );
}

/** Closing alone is not enough: a child that is being spawned shares the lock until it starts. */
function release(file: Deno.FsFile): void {
  using held = file;
  held.unlockSync();
}

/** The process that is running in a state folder now, if one is. */
export function liveRun(stateDir: string): { pid: number } | undefined {
  const path = join(stateDir, LOCK_FILE);
  if (!existsSync(path)) return;
  using file = Deno.openSync(path);
  return file.tryLockSync(false) ? undefined : { pid: readHolder(path).pid };
}

function readHolder(path: string): { pid: number; token?: string } {
  const [pid, token] = Deno.readTextFileSync(path).trim().split(" ");
  return { pid: Number(pid), token };
}
