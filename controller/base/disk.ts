// Room on the data folder's disk, and syncs to it.

import { statfsSync } from "node:fs";
import { ApiError } from "./errors.ts";

/** Two segments of the embedded database's log, so that it can still cancel and finish runs. */
const RESERVE_MIB = 32;

/** What to tell people while the disk that holds `dir` is down to its reserve. */
export function fullDisk(dir: string): string | undefined {
  const { blocks, bavail, bfree, bsize, files, ffree } = statfsSync(dir);
  const freeMib = Math.floor((Deno.uid() === 0 ? bfree : bavail) * bsize / 2 ** 20);
  const advice = (cause: string) => `the controller's disk is full (${cause}); free some space`;
  if (files > 0 && ffree === 0) return advice("it has no inodes left");
  if (blocks === 0 || freeMib >= RESERVE_MIB) return;
  return advice(`${freeMib} MiB left, and it needs ${RESERVE_MIB}`);
}

export function requireRoom(dir: string): void {
  const problem = fullDisk(dir);
  if (problem) throw new ApiError(507, problem);
}

/** A new or renamed file survives a power cut only once its folder is synced too. */
export function syncPath(path: string): void {
  using file = Deno.openSync(path);
  file.syncSync();
}
