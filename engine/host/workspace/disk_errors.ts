// A disk that is full or refuses writes stops the run where it can resume.

import { existsSync, statfsSync } from "node:fs";
import { UserError } from "../../../dsl/errors.ts";

const DISK_TROUBLE: [RegExp, string][] = [
  [/no space left|ENOSPC|disk quota|out of diskspace/i, "the disk is full; free some space"],
  [/read-only file system|EROFS/i, "the file system is read-only; make it writable"],
  [/permission denied|insufficient permission|EACCES/i, "permission was denied; mend that"],
];

/** No verdict on any task. */
export class DiskError extends UserError {}

/** Turns a full disk or a refused write into a DiskError, and leaves other errors as they are. */
export function explainDiskError(error: unknown, action = "update the workspace"): unknown {
  if (!(error instanceof Error) || error.message.includes("--resume")) return error;
  const advice = DISK_TROUBLE.find(([pattern]) => pattern.test(error.message))?.[1];
  if (!advice) return error;
  return new DiskError(
    `cannot ${action}: ${advice}, then carry on with --resume (${error.message})`,
  );
}

/** Runs `work`, explaining disk errors. */
export async function onDisk<T>(work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    const isGits = error instanceof Error && error.name === "GitError";
    throw error instanceof UserError && !isGits ? error : explainDiskError(error);
  }
}

/** For a task that has failed, which may have been for want of space. */
export function refuseFullDisk(task: string, dir: string): void {
  if (!diskIsFull(dir)) return;
  throw new DiskError(
    `${task} failed and the disk is full; free some space, then carry on with --resume`,
  );
}

export function diskIsFull(dir: string): boolean {
  if (!existsSync(dir)) return false;
  const { blocks, bavail, bfree } = statfsSync(dir);
  return blocks > 0 && (Deno.uid() === 0 ? bfree : bavail) === 0;
}
