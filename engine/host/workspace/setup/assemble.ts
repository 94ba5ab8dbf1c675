import { join } from "node:path";
import type { Manifest } from "../../../pack/manifest/mod.ts";
import { Commits } from "../git/commits.ts";
import { Modules } from "../git/modules.ts";
import type { Plumbing } from "../git/plumbing.ts";
import { Checkout } from "../tree/checkout.ts";
import { FrozenFiles } from "../tree/frozen.ts";
import { preparationsOf } from "../tree/prepare.ts";
import type { TreeParts } from "../tree/task_tree.ts";
import type { Component } from "../types.ts";
import { GitWorkspace } from "../workspace.ts";
import { frozenDir, type RunRecord } from "./records.ts";

export function listComponents(manifest: Manifest): Component[] {
  return manifest.components.map(({ name, dir, pr_repo }) => ({
    name,
    path: dir,
    prRepo: pr_repo,
  }));
}

/** The workspace that a record describes, with its index loaded from `record.start`. */
export async function assemble(
  manifest: Manifest,
  record: RunRecord,
  { plumbing, stateDir }: { plumbing: Plumbing; stateDir: string },
): Promise<TreeParts & { workspace: GitWorkspace }> {
  const { repository, processes } = plumbing;
  const commits = new Commits(plumbing, record.modules && new Modules(plumbing, record.modules));
  const checkout = new Checkout(plumbing, record.excludes);
  checkout.nested = record.nested;
  await checkout.load(await commits.treeOf(record.start));
  const frozen = new FrozenFiles(frozenDir(stateDir), record.frozen, record.frozenFolders);
  const parts = { checkout, repository, commits, frozen };
  const workspace = new GitWorkspace(parts, {
    head: record.start,
    branch: record.branch,
    components: listComponents(manifest),
    pool: { dir: join(stateDir, "plan-iso"), preparations: preparationsOf(manifest), processes },
  });
  return { ...parts, workspace };
}

/** Commits `tree` beside the engine's history, under `ref`. */
export async function setAside(
  { commits, repository }: TreeParts,
  { tree, parent, ref }: { tree: string; parent: string; ref: string },
): Promise<void> {
  repository.writeRef(ref, await commits.create(tree, parent, "Changes found in the workspace"));
}
