import { cpSync } from "node:fs";
import { join } from "node:path";
import { git } from "../../base/git.ts";
import { entryAt, remove, vacate } from "../../host/workspace/files.ts";
import { Repository } from "../../host/workspace/git/repository.ts";

/**
 * Gives the clone at `to` what the checkout `from` has beyond the commit `base`: edits, deletions and
 * new files that are not ignored. Nothing is written in `from`. Says whether there was any.
 */
export async function copyUncommitted(from: string, to: string, base?: string): Promise<boolean> {
  const list = async (...args: string[]) =>
    (await git(["--no-optional-locks", ...args], { cwd: from })).split("\0").filter(Boolean);
  // Unlike `git diff`, this never refreshes the index; it may name a file that was only touched.
  const paths = [
    ...await (base ? list("diff-index", "-z", "--name-only", base, "--") : list("ls-files", "-z")),
    ...await list("ls-files", "-z", "--others", "--exclude-standard"),
  ].map((path) => path.replace(/\/$/, ""));
  for (const path of paths) {
    const [source, target] = [join(from, path), join(to, path)];
    const entry = entryAt(source);
    if (entry?.isDirectory && Repository.at(source)) {
      await copyUncommitted(source, target, Repository.at(target)?.head());
    } else if (entry && !entry.isDirectory) {
      cpSync(source, vacate(to, path), { verbatimSymlinks: true });
    } else if (!entry || !entryAt(target)?.isDirectory) remove(target);
  }
  return paths.length > 0;
}
