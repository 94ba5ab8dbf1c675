// Isolated trees. Checking files out is the slow part, so folders are reused; each task gets one
// swept of everything untracked, with a new `.git` that shares only the workspace's objects.

import { readdirSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { Processes } from "../../../base/process/mod.ts";
import { entryAt, makeParents, remove } from "../files.ts";
import { Plumbing } from "../git/plumbing.ts";
import { Repository } from "../git/repository.ts";
import { applySettings } from "../git/settings.ts";
import { hideFromUser } from "../setup/users_work.ts";
import type { IsolatedTree, Side } from "../types.ts";
import { Checkout } from "./checkout.ts";
import { patternFor } from "./excludes.ts";
import { type Preparation, prepare } from "./prepare.ts";
import { sideDir, SideTree } from "./side.ts";
import { TaskTree, type TreeParts } from "./task_tree.ts";

const MAX_COMPARED_BYTES = 1024 * 1024;

export interface PoolOptions {
  dir: string;
  preparations: Preparation[];
  processes: Processes;
}

export class Pool {
  readonly #idle: Checkout[] = [];
  readonly #sides: SideTree[] = [];
  #made = 0;

  /** `workspace` is what the trees are clones of. */
  constructor(private readonly workspace: TreeParts, private readonly options: PoolOptions) {}

  /** A tree with the files of `tree`, whose HEAD is the commit `head`. */
  async acquire(tree: string, head: string, signal?: AbortSignal): Promise<IsolatedTree> {
    signal?.throwIfAborted();
    const checkout = this.#idle.pop() ?? this.#create();
    checkout.excludes = this.workspace.checkout.excludes;
    await checkout.reset(tree, "nothing");
    const repository = await this.#freshMetadata(checkout, head);
    const isolated = new PooledTree({ ...this.workspace, checkout, repository }, () => {
      // A task may have removed its own folder.
      if (entryAt(checkout.dir)?.isDirectory) this.#idle.push(checkout);
    });
    try {
      await isolated.restoreFrozen();
      await prepare(checkout.dir, this.options.preparations, { ...this.options, signal });
    } catch (error) {
      await isolated.release();
      throw error;
    }
    return isolated;
  }

  newSide(head: () => string): Side {
    const dir = sideDir(this.workspace.checkout.dir, this.#sides.length + 1);
    [dir, `${dir}.saved`].forEach(hideFromUser);
    remove(dir);
    const checkout = this.#create(dir);
    let made: { head: string; contents: string; tree: TaskTree } | undefined;
    const side = new SideTree(checkout, async () => {
      const { modules } = this.workspace.commits;
      if (!modules && made?.head === head() && made.contents === describeGitFolder(dir)) {
        await checkout.writeIndex(new Repository(join(dir, ".git")));
      } else {
        const repository = await this.#freshMetadata(checkout, head());
        const tree = made?.tree ?? new TaskTree({ ...this.workspace, checkout, repository });
        made = { head: head(), contents: describeGitFolder(dir), tree };
      }
      // A checkout converts their line endings, and leaves out those that are ignored.
      await made.tree.restoreFrozen();
      return made.tree;
    });
    this.#sides.push(side);
    return side;
  }

  async close(): Promise<void> {
    for (const side of this.#sides.splice(0)) side.remove();
    const removals = this.#idle.splice(0).map(({ dir }) => rm(dir, { recursive: true }));
    await Promise.allSettled(removals);
    remove(this.options.dir);
  }

  #create(place?: string): Checkout {
    const own = join(this.options.dir, String(++this.#made));
    const dir = place ?? own;
    Deno.mkdirSync(dir, { recursive: true });
    const { repository, checkout } = this.workspace;
    const { processes, settings } = checkout.plumbing;
    const plumbing = new Plumbing(`${own}.git`, dir, repository, processes, settings);
    return new Checkout(plumbing, checkout.excludes, checkout.layout);
  }

  async #freshMetadata(checkout: Checkout, head: string): Promise<Repository> {
    const { dir, plumbing, excludes, layout } = checkout;
    const { repository: source, commits: { modules } } = this.workspace;
    const repository = Repository.create(dir, source);
    applySettings(plumbing.settings, repository);
    repository.writeRef("refs/heads/main", head);
    repository.addExcludes(excludes.paths.map(patternFor));
    await checkout.writeIndex(repository, modules && head);
    for (const { path, commit, repository: shared } of await modules?.links(head) ?? []) {
      makeParents(dir, `${path}/.git`);
      if (!shared) continue;
      const module = Repository.create(join(dir, path), shared);
      applySettings(layout.modules.find((it) => it.path === path)!.settings, module);
      module.writeRef("refs/heads/main", commit);
      await checkout.writeIndex(module, commit, path);
    }
    return repository;
  }
}

/** Text that is the same only while nothing but the index has changed in a tree's `.git`. */
function describeGitFolder(dir: string, path = ".git"): string {
  const place = join(dir, path);
  const entry = entryAt(place);
  if (entry?.isDirectory && (entry.mode & 0o700) === 0o700) {
    const inside = readdirSync(place).sort().filter((name) => `${path}/${name}` !== ".git/index");
    return [path, ...inside.map((name) => describeGitFolder(dir, `${path}/${name}`))].join("\0");
  }
  const isPlain = entry?.isFile && entry.mode & 0o400 && entry.size < MAX_COMPARED_BYTES;
  return isPlain ? `${path} ${entry!.mode} ${Deno.readTextFileSync(place)}` : crypto.randomUUID();
}

class PooledTree extends TaskTree implements IsolatedTree {
  #released?: Promise<void>;

  constructor(parts: TreeParts, private readonly giveBack: () => void) {
    super(parts);
  }

  release(): Promise<void> {
    return this.#released ??= this.inTurn(this.giveBack);
  }
}
