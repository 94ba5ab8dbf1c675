// A state folder holds the current run's record, and earlier ones under `runs/`.

import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { messageOf, UserError } from "../../../dsl/errors.ts";
import { parseEvent, type RunStarted } from "../../journal/events.ts";
import {
  ARCHIVE_DIR,
  JOURNAL_FILE,
  LOCK_FILE,
  RUN_RECORD,
  START_FILE,
} from "../../journal/layout.ts";
import type { Manifest } from "../../pack/manifest/mod.ts";
import { isWithin, replaceFile } from "../../host/workspace/files.ts";

export function resolveStateDir(manifest: Pick<Manifest, "packDir">, given?: string): string {
  return resolve(given ?? join(manifest.packDir, "state"));
}

/** Refuses a folder in which the run's record, or the user's own files, would come to harm. */
export function checkStateFolder(stateDir: string, { packDir, workspaceDir }: Manifest): void {
  const refuse = (problem: string) => {
    throw new UserError(`the state folder ${stateDir} ${problem}; choose another with --state-dir`);
  };
  const holdsPack = isWithin(workspaceDir, packDir) && stateDir !== workspaceDir;
  if (isWithin(workspaceDir, stateDir) && !holdsPack) refuse("lies in the workspace");
  const has = (name: string) => existsSync(join(stateDir, name));
  const taken = !has(LOCK_FILE) && !has(JOURNAL_FILE) && RUN_RECORD.find(has);
  if (taken) refuse(`has a ${taken} of its own, which a run would move or replace`);
}

export function prepareStateFolder(stateDir: string): void {
  try {
    Deno.mkdirSync(stateDir, { recursive: true });
    Deno.removeSync(Deno.makeTempFileSync({ dir: stateDir }));
    // Only a folder that is wholly ours may hide itself from the user's `git status`.
    if (Deno.readDirSync(stateDir).next().done) {
      Deno.writeTextFileSync(join(stateDir, ".gitignore"), "*\n");
    }
  } catch (error) {
    throw new UserError(
      `cannot write to the state folder ${stateDir}: ${messageOf(error)}. ` +
        "Make it writable, or choose another with --state-dir.",
    );
  }
}

/** Sorts by time, and is safe in paths and refs. */
export function newRunId(): string {
  const time = new Date().toISOString().replace(/[-:.]/g, "");
  return `${time}-${crypto.randomUUID().slice(0, 4)}`;
}

export function writeStartRecord(stateDir: string, start: RunStarted): void {
  const path = join(stateDir, START_FILE);
  replaceFile(path, `${JSON.stringify(start)}\n`, `${path}.tmp`);
}

export function readStartRecord(stateDir: string): RunStarted | undefined {
  const path = join(stateDir, START_FILE);
  const event = existsSync(path) ? parseEvent(Deno.readTextFileSync(path)) : undefined;
  return event?.kind === "run_started" ? event : undefined;
}

/** Moves the last run's record aside. */
export function archiveLastRun(stateDir: string): void {
  const present = RUN_RECORD.filter((name) => existsSync(join(stateDir, name)));
  const start = readStartRecord(stateDir);
  const id = start?.base && start.run_id;
  const journal = join(stateDir, JOURNAL_FILE);
  const neverBegan = !id && !(existsSync(journal) && Deno.statSync(journal).size > 0);
  if (neverBegan) return;
  let archive = join(stateDir, ARCHIVE_DIR, id ?? newRunId());
  if (present.some((name) => existsSync(join(archive, name)))) archive += `-${newRunId()}`;
  Deno.mkdirSync(archive, { recursive: true });
  for (const name of present) Deno.renameSync(join(stateDir, name), join(archive, name));
}

/** The folders of earlier runs, oldest first. */
export function archivedRuns(stateDir: string): string[] {
  const archive = join(stateDir, ARCHIVE_DIR);
  if (!existsSync(archive)) return [];
  return [...Deno.readDirSync(archive)].map(({ name }) => join(archive, name)).sort()
    .filter((dir) => existsSync(join(dir, JOURNAL_FILE)));
}

/** The variant of the last run of the manifest at `path`, which its result is to be read under. */
export function lastVariant(path: string, stateDir?: string): { variant?: string } {
  return {
    variant: readStartRecord(resolveStateDir({ packDir: resolve(path, "..") }, stateDir))?.variant,
  };
}
