// What the engine remembers about a workspace (in its `.git`) and about a run (in the state folder).

import { existsSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../../../dsl/errors.ts";
import { remove, replaceFile, textAt } from "../files.ts";
import type { ModulePlace } from "../git/modules.ts";
import type { Repository } from "../git/repository.ts";
import type { Excludes } from "../tree/excludes.ts";
import type { FrozenFile } from "../tree/frozen.ts";

/** The engine's last commit, out of reach of a task's branch commands. */
export const HEAD_REF = "refs/crucible/head";

export interface SetupRecord {
  /** The commit that was checked out, before any inject; absent if the history starts here. */
  upstream?: string;
  /** The commit at which setup ended. Results are counted from here. */
  base: string;
  branch?: string;
  /** Whether this is a checkout that the user works in. */
  usersOwn: boolean;
  /** Whether the engine made the folder, and so may delete it. */
  made: boolean;
  /** The `[repo]` table that was cloned, as JSON. */
  clonedFrom?: string;
  /** The repository's own `info/exclude`. */
  patterns: string[];
  /** Where its Git LFS data is. Absent if Crucible 0.1 set it up. */
  lfs?: string;
  /** From Crucible 0.1: false if all of `inputs/` holds staged files. */
  ownsInputs?: boolean;
  injected: string[];
  frozen: string[];
  /** The `prepare_cmd`s that last ran, as JSON, and the untracked paths they left. */
  preparedBy: string;
  prepared: string[];
}

/** Fixed at a run's start, so that a resume trusts nothing a task could have changed. */
export interface RunRecord {
  start: string;
  branch?: string;
  excludes: Excludes;
  frozen: FrozenFile[];
  frozenFolders?: string[];
  modules?: ModulePlace[];
  nested: string[];
}

const setupFile = ({ gitDir }: Repository): string => join(gitDir, "crucible/setup.json");
const unsettledFile = ({ gitDir }: Repository): string => join(gitDir, "crucible/unsettled");
export const privateGitDir = (stateDir: string): string => join(stateDir, "workspace.git");
export const frozenDir = (stateDir: string): string => join(stateDir, "workspace.frozen");
const runFile = (stateDir: string): string => join(stateDir, "workspace.json");

export function readSetup(repository: Repository): SetupRecord | undefined {
  return readRecord(setupFile(repository));
}

export function writeSetup(repository: Repository, record: SetupRecord): void {
  replaceFile(setupFile(repository), JSON.stringify(record));
}

export function readRunRecord(stateDir: string): RunRecord | undefined {
  return readRecord(runFile(stateDir));
}

export function writeRunRecord(stateDir: string, record: RunRecord | undefined): void {
  if (record) replaceFile(runFile(stateDir), JSON.stringify(record));
  else remove(runFile(stateDir));
}

/** A workspace is unsettled from a run's start until the run closes it with nothing uncommitted. */
export function markSettled(repository: Repository, settled: boolean): void {
  if (settled) remove(unsettledFile(repository));
  else replaceFile(unsettledFile(repository), "");
}

export function isUnsettled(repository: Repository): boolean {
  return existsSync(unsettledFile(repository));
}

export function hasHistory(repository: Repository | undefined): boolean {
  return repository !== undefined && existsSync(setupFile(repository));
}

export function requireHistory(
  repository: Repository | undefined,
  dir: string,
): asserts repository {
  if (hasHistory(repository)) return;
  throw new UserError(
    `the workspace ${dir} has lost its .git, and with it this run's commits; ` +
      "its files were left as they are. Start a new run, with --fresh to set it up again",
  );
}

export function readRecord<T>(path: string): T | undefined {
  try {
    return JSON.parse(textAt(path) ?? "null") ?? undefined;
  } catch {
    throw new UserError(`${path} is damaged; delete it and start a new run`);
  }
}
