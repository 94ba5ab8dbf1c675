// Git's own files are read-only in the sandbox: hooks and configuration name programs that Git would
// run on the host.

import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { isWithin } from "../../workspace/files.ts";
import type { AgentContext } from "../types.ts";
import { type Mount, mount } from "./mount.ts";

export async function gitMounts(context: AgentContext, tree: string): Promise<Mount[]> {
  const roots = [tree, ...context.manifest.components.map(({ dir }) => join(tree, dir))];
  const repositories = (await Promise.all(roots.map((root) => withSubmodules(context, root))))
    .flat();
  return repositories.flatMap((repository) => [
    // A mount point cannot be renamed, so no other repository can be put in this one's place.
    ...foldersBetween(tree, repository).map((folder) => mount("write", folder)),
    mount("read", join(repository, ".git")),
    ...borrowedObjects(join(repository, ".git/objects")).map((path) => mount("read", path)),
  ]);
}

async function withSubmodules(context: AgentContext, root: string): Promise<string[]> {
  const metadata = join(root, ".git");
  if (!existsSync(metadata) || Deno.lstatSync(metadata).isSymlink) return [];
  if (!existsSync(join(root, ".gitmodules"))) return [root];
  const argv = ["git", "config", "--file", ".gitmodules", "--null", "--get-regexp", "\\.path$"];
  const { stdout } = await context.processes.run(argv, { cwd: root });
  // An earlier turn may have written .gitmodules, so a path counts only if it really lies inside.
  const real = Deno.realPathSync(root);
  const paths = [...stdout.matchAll(/\n([^\0]+)\0/g)].map(([, path]) => join(real, path))
    .filter((path) => path !== real && isWithin(real, path) && existsSync(path))
    .filter((path) => Deno.realPathSync(path) === path && !path.includes("/.git/", real.length));
  const nested = await Promise.all(paths.map((path) => withSubmodules(context, path)));
  return [root, ...nested.flat()];
}

function foldersBetween(tree: string, path: string): string[] {
  return path !== tree && isWithin(tree, path)
    ? [...foldersBetween(tree, dirname(path)), path]
    : [];
}

/** An isolated task's clone reads its objects from the workspace's. */
function borrowedObjects(objects: string): string[] {
  const list = join(objects, "info/alternates");
  if (!existsSync(list)) return [];
  return Deno.readTextFileSync(list).split("\n")
    .filter((path) => path.endsWith("/.git/objects") && existsSync(path));
}
