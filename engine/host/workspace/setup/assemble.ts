import { join } from "node:path";
import type { Manifest } from "../../../pack/manifest/mod.ts";
import { Commits } from "../git/commits.ts";
import { Modules } from "../git/modules.ts";
import { Plumbing } from "../git/plumbing.ts";
import type { Repository } from "../git/repository.ts";
import { SpareHistory } from "../git/spare.ts";
import { Checkout } from "../tree/checkout.ts";
import { FrozenFiles } from "../tree/frozen.ts";
import { listPreparations } from "../tree/prepare.ts";
import type { TreeParts } from "../tree/task_tree.ts";
import type { Component, WorkspaceOptions } from "../types.ts";
import { GitWorkspace } from "../workspace.ts";
import { frozenDir, privateGitDir, type RunRecord } from "./records.ts";
import type { UsersGit } from "./users_git.ts";

export function listComponents(manifest: Manifest): Component[] {
  return manifest.components.map(({ name, dir, pr_repo }) => ({
    name,
    path: dir,
    prRepo: pr_repo,
  }));
}

export interface Opened extends TreeParts {
  workspace: GitWorkspace;
  /** Call before the first task: from then on, the history outlives the workspace's `.git`. */
  secure(): void;
}

/** The workspace that a record describes, with its index loaded from `record.start`. */
export async function assemble(
  manifest: Manifest,
  record: RunRecord,
  { dir, repository, usersGit }: { dir: string; repository: Repository; usersGit: UsersGit },
  { stateDir, processes }: WorkspaceOptions,
): Promise<Opened> {
  const { settings } = usersGit;
  const plumbing = new Plumbing(privateGitDir(stateDir), dir, repository, processes, settings);
  const commits = new Commits(plumbing, record.modules && new Modules(plumbing, record.modules));
  const checkout = new Checkout(plumbing, record.excludes, usersGit);
  checkout.nested = record.nested;
  await checkout.load(await commits.treeOf(record.start));
  const frozen = new FrozenFiles(frozenDir(stateDir), record.frozen, record.frozenFolders);
  const parts = { checkout, repository, commits, frozen };
  const spare = new SpareHistory(stateDir, dir, record.modules);
  const workspace = new GitWorkspace(parts, {
    head: record.start,
    branch: record.branch,
    components: listComponents(manifest),
    pool: { dir: join(stateDir, "plan-iso"), preparations: listPreparations(manifest), processes },
    spare,
    stagedList: join(stateDir, "workspace.staged"),
  });
  const secure = () => {
    const repositories = [repository, ...commits.modules?.repositories ?? []];
    // Other trees get the tags of this moment.
    for (const each of repositories) each.tags();
    spare.follow(repositories);
  };
  return { ...parts, workspace, secure };
}

/** Commits `tree` beside the engine's history, under `ref`. */
export async function setAside(
  { commits, repository }: TreeParts,
  { tree, parent, ref }: { tree: string; parent: string; ref: string },
): Promise<void> {
  repository.writeRef(ref, await commits.create(tree, parent, "Changes found in the workspace"));
}
