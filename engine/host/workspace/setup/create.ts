// Making the workspace's folder. A marker lies beside it until setup has finished, so a folder
// that a crash left half made is never mistaken for a workspace.

import { cpSync, readdirSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { UserError } from "../../../../dsl/errors.ts";
import type { Manifest } from "../../../pack/manifest/mod.ts";
import { describeExit } from "../../../base/process/mod.ts";
import { entryAt, remove, replaceFile } from "../files.ts";
import { Repository } from "../git/repository.ts";
import type { WorkspaceOptions } from "../types.ts";
import { clone } from "./clone.ts";
import { readSetup } from "./records.ts";

export function unfinishedMarker(dir: string): string {
  return join(dirname(dir), `.${basename(dir)}.unfinished`);
}

/** Runs `work`, which makes `dir`. If it fails, nothing of `dir` is left. */
export async function making<T>(dir: string, work: () => Promise<T>): Promise<T> {
  replaceFile(unfinishedMarker(dir), "");
  try {
    const result = await work();
    remove(unfinishedMarker(dir));
    return result;
  } catch (error) {
    dropUnfinished(dir);
    throw error;
  }
}

/** Removes a folder, or only empties it if it is a mounted volume. */
export function clear(dir: string): void {
  try {
    remove(dir);
  } catch (error) {
    if (readdirSync(dir).length > 0) throw error;
  }
}

export function dropUnfinished(dir: string): void {
  if (!entryAt(unfinishedMarker(dir))) return;
  clear(dir);
  remove(unfinishedMarker(dir));
}

export interface Made {
  /** Whether it is a clone of `[repo]`. */
  cloned: boolean;
  /** The local checkout that it is a clone of. */
  source?: string;
}

/** Fills `dir` by `setup_cmd`, by a clone, or with nothing. */
export async function populate(
  manifest: Manifest,
  dir: string,
  options: WorkspaceOptions,
): Promise<Made> {
  const { workspaceDir: usual, packDir, repo, workspace: { setup_cmd } } = manifest;
  if (repo && !setup_cmd) {
    const source = await clone(repo, dir, { ...options, packDir });
    const folder = source && relative(source, resolve(packDir, repo.path!));
    if (folder && manifest.workspace.cwd === undefined) {
      options.note(
        `[repo].path is a folder of ${source}, so all of that is cloned and commands start at its ` +
          `top; [workspace].cwd = ${JSON.stringify(folder)} starts the judge's in the folder`,
      );
    }
    return { cloned: true, source };
  }
  // `setup_cmd` can only make the usual folder, so a workspace elsewhere is a copy of that one.
  if (
    options.dir && entryAt(usual) && !entryAt(unfinishedMarker(usual)) &&
    manifest.components.length === 0
  ) {
    return { cloned: false, source: await copyExisting(usual, dir, { ...options, packDir }) };
  }
  if (!setup_cmd) Deno.mkdirSync(dir, { recursive: true });
  else if (!options.dir) await runSetup(setup_cmd, manifest, options);
  else {
    dropUnfinished(usual);
    await making(usual, async () => {
      await runSetup(setup_cmd, manifest, options);
      cpSync(usual, dir, { recursive: true, verbatimSymlinks: true });
      remove(usual);
    });
  }
  return { cloned: false };
}

async function runSetup(
  command: string,
  { packDir, workspaceDir }: Manifest,
  { processes, signal }: WorkspaceOptions,
): Promise<void> {
  const env = { GIT_DEFAULT_REF_FORMAT: "files" };
  const exit = await processes.shell(command, { cwd: packDir, env, keepBackground: true, signal });
  signal?.throwIfAborted();
  if (exit.code !== 0) throw new UserError(`[workspace].setup_cmd failed: ${describeExit(exit)}`);
  if (entryAt(workspaceDir)?.isDirectory) return;
  throw new UserError(`[workspace].setup_cmd must create the folder ${workspaceDir}, and did not`);
}

async function copyExisting(
  from: string,
  dir: string,
  options: WorkspaceOptions & { packDir: string },
): Promise<string | undefined> {
  const repository = Repository.at(from);
  // A copy of a linked worktree would share its HEAD.
  const selfContained = !repository ||
    repository.gitDir === join(from, ".git") && readSetup(repository);
  if (!selfContained && repository.head()) return await clone({ path: from }, dir, options);
  cpSync(from, dir, { recursive: true, verbatimSymlinks: true });
}
