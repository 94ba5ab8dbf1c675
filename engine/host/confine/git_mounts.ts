// Git's own files are read-only in the sandbox: hooks and configuration name programs that Git would
// run on the host.

import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Processes } from "../../base/process/mod.ts";
import { entryAt, isWithin } from "../workspace/files.ts";
import { type Mount, mount } from "./mount.ts";
import { pinned } from "./pack_paths.ts";

/** `folders` are those of a composite's components. */
export async function gitMounts(
  processes: Processes,
  tree: string,
  folders: string[],
): Promise<Mount[]> {
  const roots = [tree, ...folders.map((dir) => join(tree, dir))]
    .filter((root) => existsSync(root) && Deno.realPathSync(root) === root);
  const repositories = (await Promise.all(roots.map((root) => withSubmodules(processes, root))))
    .flat();
  const lenders = borrowedObjects(tree);
  // An agent may have made a nested repository, so one borrows only from where the tree itself does.
  const mayLend = (path: string) => lenders.some((own) => isWithin(dirname(dirname(own)), path));
  return repositories.flatMap((repository) => [
    ...pinned(tree, join(repository, ".git")),
    mount("read", join(repository, ".git")),
    ...borrowedObjects(repository).filter(mayLend).map((path) => mount("read", path)),
  ]);
}

async function withSubmodules(processes: Processes, root: string): Promise<string[]> {
  const metadata = join(root, ".git");
  if (!existsSync(metadata) || Deno.lstatSync(metadata).isSymlink) return [];
  if (!entryAt(join(root, ".gitmodules"))?.isFile) return [root];
  const argv = ["git", "config", "--file", ".gitmodules", "--null", "--get-regexp", "\\.path$"];
  const { stdout } = await processes.run(argv, { cwd: root });
  // An earlier turn may have written .gitmodules, so a path counts only if it really lies inside.
  const paths = [...stdout.matchAll(/\n([^\0]+)\0/g)].map(([, path]) => join(root, path))
    .filter((path) => path !== root && isWithin(root, path) && existsSync(path))
    .filter((path) => Deno.realPathSync(path) === path && !path.includes("/.git/", root.length));
  const nested = await Promise.all(paths.map((path) => withSubmodules(processes, path)));
  return [root, ...nested.flat()];
}

/** A side's or an isolated task's clone reads its objects from the workspace's. */
function borrowedObjects(repository: string): string[] {
  const list = join(repository, ".git/objects/info/alternates");
  if (!existsSync(list) || !entryAt(list)?.isFile) return [];
  return Deno.readTextFileSync(list).split("\n").filter((path) =>
    /\/\.git\/(.+\/)?objects$/.test(path) && existsSync(path) && Deno.realPathSync(path) === path
  );
}
