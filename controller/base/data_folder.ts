// The data folder has one owner at a time. The system releases its lock when that process dies.

import { existsSync, lstatSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, UserError } from "../../dsl/errors.ts";
import { syncPath } from "./disk.ts";

const SERVER_FILE = "server.json";
/** `isLocked` holds a lock for an instant, which must not turn an owner away. */
const TRIES = 5;

/** How a command on this host reaches the server that holds the folder. */
export interface RunningServer {
  url: string;
  /** An administrator's bearer token, good until that server ends. */
  token: string;
}

export interface DataFolder extends Disposable {
  /** Names this folder for as long as it exists. */
  id: string;
  announce(server: RunningServer): void;
}

export async function holdDataFolder(dir: string): Promise<DataFolder> {
  using held = new DisposableStack();
  const lock = held.use(openLock(dir));
  for (let tries = 1; !lock.tryLockSync(true); tries++) {
    if (tries < TRIES) await sleep(20);
    else {
      throw new UserError(
        `another crucible serve is using ${dir}; stop it, or choose another folder with --data-dir`,
      );
    }
  }
  const forget = () => rmSync(join(dir, SERVER_FILE), { force: true });
  forget();
  held.defer(forget);
  if (!existsSync(join(dir, "id"))) writeWhole(join(dir, "id"), crypto.randomUUID());
  const id = Deno.readTextFileSync(join(dir, "id")).trim();
  const owned = held.move();
  return {
    id,
    announce: (server) => writeWhole(join(dir, SERVER_FILE), JSON.stringify(server)),
    [Symbol.dispose]: () => owned.dispose(),
  };
}

export function runningServer(dir: string): RunningServer | undefined {
  const path = join(dir, SERVER_FILE);
  if (!existsSync(path) || !isLocked(join(dir, "lock"))) return;
  return JSON.parse(Deno.readTextFileSync(path));
}

export function isLocked(path: string): boolean {
  if (!lstatSync(path, { throwIfNoEntry: false })?.isFile()) return false;
  using file = Deno.openSync(path);
  return !file.tryLockSync(false);
}

/** No reader sees a part of it, even after a power cut, and no other user sees it at all. */
export function writeWhole(path: string, content: string | Uint8Array): void {
  const draft = `${path}.${crypto.randomUUID()}`;
  const bytes = typeof content === "string" ? new TextEncoder().encode(content) : content;
  Deno.writeFileSync(draft, bytes, { mode: 0o600, createNew: true });
  syncPath(draft);
  Deno.renameSync(draft, path);
  syncPath(dirname(path));
}

function openLock(dir: string): Deno.FsFile {
  try {
    Deno.mkdirSync(dir, { recursive: true, mode: 0o700 });
    return Deno.openSync(join(dir, "lock"), { create: true, write: true, mode: 0o600 });
  } catch (error) {
    throw new UserError(`cannot use the data folder ${dir}: ${messageOf(error)}`);
  }
}
