// Keeping the engine's hands off the user's own files.

import { readdirSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { UserError } from "../../../dsl/errors.ts";
import type { Manifest } from "../../manifest/mod.ts";
import { entryAt, isWithin, realLocation, replaceFile } from "../files.ts";
import { Repository } from "../git/repository.ts";
import { git, noAnswer } from "../git/run.ts";
import { patternFor } from "../tree/excludes.ts";
import type { WorkspaceOptions } from "../types.ts";
import { readSetup } from "./records.ts";

/** Whether `dir` is a folder that the user works in, and not one made for runs. */
export function isUsersOwn(manifest: Manifest, dir: string): boolean {
  if (!entryAt(dir)) return false;
  const packDir = realLocation(manifest.packDir);
  const source = manifest.repo?.path && realLocation(resolve(packDir, manifest.repo.path));
  if (isWithin(dir, packDir) || source && isWithin(dir, source)) return true;
  const repository = Repository.at(dir);
  const setup = repository && readSetup(repository);
  return setup ? setup.usersOwn : readdirSync(dir).length > 0 && !isWithin(packDir, dir);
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

export function uncommittedWork(dir: string, paths: string[]): UserError {
  const shown = paths.slice(0, 3).join(", ") + (paths.length > 3 ? ", ..." : "");
  return new UserError(
    `[workspace].dir is your own checkout ${dir}, and a run would reset its uncommitted work ` +
      `(${shown}); commit or stash it, or name a folder that does not exist yet`,
  );
}

/** Keeps the state folder and the workspace out of the user's `git status`. */
export function hideFromUser(dir: string, stateDir: string): void {
  if (!entryAt(join(stateDir, ".gitignore"))) replaceFile(join(stateDir, ".gitignore"), "*\n");
  // A nested repository cannot ignore itself.
  const around = Repository.around(resolve(dir, ".."));
  try {
    around?.repository.addExcludes([`${patternFor(relative(around.top, dir))}/`]);
  } catch {
    // A repository that cannot be written to shows the folder; that stops nothing.
  }
}
