import { lstatSync, readdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Manifest } from "../pack/manifest/mod.ts";

/** The names that a pool of private trees gives its own folders. */
const TREE_NAME = /^\d+(\.git)?$/;

/**
 * A pack's commands may reach what lies beside its workspace, as `sh ../judge.sh` does. This links
 * the same things beside a tree that stands in for the workspace.
 */
export function linkNeighbours({ text, workspaceDir }: Manifest, treeDir: string): void {
  const home = dirname(workspaceDir);
  if (!text.includes("../") || !lstatSync(home, { throwIfNoEntry: false })) return;
  for (const name of readdirSync(home).filter((name) => !TREE_NAME.test(name))) {
    const [target, link] = [join(home, name), join(dirname(treeDir), name)];
    if (target === workspaceDir || treeDir.startsWith(`${target}/`)) continue;
    if (!lstatSync(link, { throwIfNoEntry: false })) symlinkSync(target, link);
  }
}
