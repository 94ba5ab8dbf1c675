// Keeping the engine's hands off the user's own files.

import { readdirSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { UserError } from "../../../../dsl/errors.ts";
import type { Manifest } from "../../../pack/manifest/mod.ts";
import { entryAt, isWithin, realLocation } from "../files.ts";
import { Repository } from "../git/repository.ts";
import { git, noAnswer } from "../../../base/git.ts";
import { patternFor } from "../tree/excludes.ts";
import type { TreeParts } from "../tree/task_tree.ts";
import type { Workspace, WorkspaceOptions } from "../types.ts";
import { readSetup } from "./records.ts";

/** Whether `dir` is a folder that the user works in, and not one made for runs. */
export function isUsersOwn(manifest: Manifest, dir: string): boolean {
  if (!entryAt(dir)) return false;
  const packDir = realLocation(manifest.packDir);
  const source = manifest.repo?.path && realLocation(resolve(packDir, manifest.repo.path));
  if (isWithin(dir, packDir) || source && isWithin(dir, source)) return true;
  const repository = Repository.at(dir);
  const setup = repository && readSetup(repository);
  return setup ? setup.usersOwn : readdirSync(dir).length > 0 && dir !== join(packDir, "workspace");
}

/** Refuses a folder that is a tracked part of a repository above it. */
export async function refuseTrackedFolder(
  dir: string,
  { processes }: WorkspaceOptions,
): Promise<void> {
  const around = Repository.around(dir);
  if (!around || around.top === dir) return;
  const args = ["--literal-pathspecs", "ls-files", "--", relative(around.top, dir)];
  if (!await git(args, { cwd: around.top, processes }).catch(noAnswer)) return;
  throw new UserError(
    `[workspace].dir is ${dir}, whose files belong to your repository ${around.top}, and a run ` +
      "resets its workspace; name a folder that does not exist yet",
  );
}

/** Refuses the user's own checkout while it holds anything that a reset would lose. */
export async function requireClean(
  { workspace, checkout, repository }: TreeParts & { workspace: Workspace },
): Promise<void> {
  const refusal = (problem: string, fix: string) =>
    new UserError(
      `[workspace].dir is your own checkout ${workspace.dir}, and ${problem}; ${fix}, or name a folder that does not exist yet`,
    );
  if (repository.isBusy()) {
    throw refusal("a merge or another Git command is under way there", "finish it");
  }
  const { paths } = await workspace.diff(workspace.head(), await checkout.capture());
  if (paths.length === 0) return;
  const shown = paths.slice(0, 3).join(", ") + (paths.length > 3 ? ", ..." : "");
  const { processes } = checkout.plumbing;
  const args = ["--no-optional-locks", "status", "--porcelain", "-unormal"];
  if (await git(args, { cwd: workspace.dir, processes }).catch(noAnswer) === "") {
    throw refusal(
      `some files differ from its last commit although git status does not show them (${shown})`,
      "clear their assume-unchanged or skip-worktree mark or run git add --renormalize, then commit",
    );
  }
  throw refusal(`a run would reset its uncommitted work (${shown})`, "commit or stash it");
}

/** Keeps the workspace out of the user's `git status`. */
export function hideFromUser(dir: string): void {
  // A nested repository cannot ignore itself.
  const around = Repository.around(resolve(dir, ".."));
  try {
    around?.repository.addExcludes([`${patternFor(relative(around.top, dir))}/`]);
  } catch {
    // A repository that cannot be written to shows the folder; that stops nothing.
  }
}
