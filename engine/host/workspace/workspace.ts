// The engine's view of the workspace. `head` lives here, not in `.git`: whatever a task commits,
// amends or checks out, the next commit or restore puts HEAD back on the engine's history.

import { join } from "node:path";
import { onDisk } from "./disk_errors.ts";
import { entryAt } from "./files.ts";
import { Differ } from "./git/diff.ts";
import { mergeTrees } from "./git/merge.ts";
import { fromRaw, isRegular, toRaw } from "./git/objects.ts";
import { noAnswer } from "../../base/git.ts";
import { isPartial } from "./git/settings.ts";
import type { SpareHistory } from "./git/spare.ts";
import { hasHistory, HEAD_REF, markSettled, requireHistory } from "./setup/records.ts";
import { Pool, type PoolOptions } from "./tree/pool.ts";
import { TaskTree, type TreeParts } from "./tree/task_tree.ts";
import type {
  Component,
  Diff,
  FileVersion,
  IsolatedTree,
  Merged,
  Side,
  Workspace,
} from "./types.ts";

interface Settings {
  head: string;
  /** Undefined keeps HEAD detached. */
  branch?: string;
  components: Component[];
  pool: PoolOptions;
  spare: SpareHistory;
  stagedList: string;
}

export class GitWorkspace extends TaskTree implements Workspace {
  readonly components: Component[];
  readonly #branch?: string;
  readonly #pool: Pool;
  readonly #differ: Differ;
  readonly #spare: SpareHistory;
  #head: string;
  /** A snapshot that is queued and not yet started, which concurrent `isolate` calls share. */
  #upcoming?: Promise<string>;

  constructor(parts: TreeParts, settings: Settings) {
    super(parts, settings.stagedList);
    this.#spare = settings.spare;
    this.components = settings.components;
    this.#branch = settings.branch;
    this.#head = settings.head;
    this.#pool = new Pool(parts, settings.pool);
    this.#differ = new Differ(parts.checkout.plumbing);
  }

  head(): string {
    return this.#head;
  }

  treeOf(commit = this.#head): Promise<string> {
    return this.parts.commits.treeOf(commit);
  }

  commit(message: string, tree?: string): Promise<string> {
    return this.inTurn(async () => {
      const files = tree ? await this.#reset(tree) : await this.capture();
      const changed = files !== await this.treeOf();
      await this.#moveTo(
        changed ? await this.parts.commits.create(files, this.#head, message) : this.#head,
      );
      return this.#head;
    });
  }

  restore(commit?: string, tree?: string): Promise<void> {
    return this.inTurn(async () => {
      // Commits left behind may be collected, and their trees with them.
      if (commit && commit !== this.#head) this.parts.repository.objects.known.clear();
      await this.#reset(tree ?? commit ?? this.#head);
      await this.#moveTo(commit ?? this.#head);
    });
  }

  switchTo(tree: string): Promise<void> {
    return this.inTurn(() => this.parts.checkout.reset(tree, "untracked"));
  }

  async keepRef(name: string, commit: string): Promise<string> {
    const ref = `refs/crucible/${refName(name)}`;
    await this.inTurn(() => this.parts.repository.writeRef(ref, commit));
    return ref;
  }

  async diff(from: string, to: string): Promise<Diff> {
    return this.#differ.diff(await this.treeOf(from), await this.treeOf(to));
  }

  async hasCommit(id: string): Promise<boolean> {
    if (!/^[0-9a-f]{7,64}$/.test(id)) return false;
    const { plumbing } = this.parts.checkout;
    const gaps = isPartial(plumbing.settings) ? ["--missing=allow-promisor"] : [];
    const args = ["rev-list", "--objects", "--no-walk", "--quiet", ...gaps, id];
    return await plumbing.text(args).catch(noAnswer) !== undefined;
  }

  exportPatches(ids: string[]): Promise<Uint8Array[]> {
    return this.parts.commits.exportPatches(ids);
  }

  patchedTree(patch: Uint8Array, name: string): Promise<string> {
    const { commits } = this.parts;
    return this.inTurn(async () => {
      const before = await this.treeOf();
      return patch.length > 0
        ? commits.pin(await commits.patchedTree(before, patch, name))
        : before;
    });
  }

  async applyPatch(patch: Uint8Array, message: string): Promise<string> {
    return this.commit(message, await this.patchedTree(patch, message));
  }

  commitAside(tree: string, parent: string, message: string): Promise<string> {
    return this.inTurn(() => this.parts.commits.create(tree, parent, message));
  }

  isolate({ from, signal }: { from?: string; signal?: AbortSignal } = {}): Promise<IsolatedTree> {
    return onDisk(async () => {
      const tree = await (from ? this.treeOf(from) : this.#sharedSnapshot());
      return this.#pool.acquire(tree, from && from !== tree ? from : this.#head, signal);
    });
  }

  newSide(): Side {
    return this.#pool.newSide(() => this.#head);
  }

  async filesOf(id: string): Promise<string[]> {
    const frozen = new Set(this.parts.frozen.files.map(({ path }) => path));
    return (await this.parts.checkout.plumbing.list(await this.treeOf(id)))
      .flatMap((file) => isRegular(file) ? fromRaw(file.path) : [])
      .filter((path) => !frozen.has(path));
  }

  async textOf(id: string, path: string): Promise<string> {
    const args = ["cat-file", "blob", `${await this.treeOf(id)}:${path}`];
    const bytes = await this.parts.checkout.plumbing.bytes(args).catch(noAnswer);
    return new TextDecoder().decode(bytes);
  }

  async merged(base: string, ours: string, theirs: string): Promise<Merged> {
    const merged = await mergeTrees(this.parts.checkout.plumbing, [base, ours, theirs]);
    if (merged.tree) await this.inTurn(() => this.parts.commits.pin(merged.tree!));
    return merged;
  }

  noteSecrets(from: string, to: string): Promise<void> {
    return this.parts.commits.noteSecrets(from, to);
  }

  async overwritten(id: string, paths: string[], text: string): Promise<string> {
    const { checkout: { plumbing }, repository: { objects } } = this.parts;
    const blob = objects.write("blob", new TextEncoder().encode(text));
    const chosen = new Set(paths.map(toRaw));
    const entries = await plumbing.list(await this.treeOf(id));
    return objects.writeTree(entries.map((it) => chosen.has(it.path) ? { ...it, id: blob } : it));
  }

  async withFiles(id: string, files: FileVersion[]): Promise<string> {
    const { checkout: { plumbing }, repository: { objects } } = this.parts;
    const replaced = new Set(files.map(({ path }) => path));
    const others = (await plumbing.list(await this.treeOf(id)))
      .filter(({ path }) => !replaced.has(path));
    const written = files.flatMap(({ path, mode = "100644", content }) =>
      content ? { path, mode, id: objects.write("blob", content) } : []
    );
    return objects.writeTree([...others, ...written]);
  }

  async close(): Promise<void> {
    await Promise.all([this.#pool.close(), this.#differ.close()]);
    // After a failure the workspace stays marked, and the next run sets its changes aside.
    await this.inTurn(async () => {
      this.inputs.replace([]);
      if (await this.capture() !== await this.treeOf()) return;
      await this.#moveTo(this.#head);
      markSettled(this.parts.repository, true);
      this.#spare.drop();
    }).catch(() => {});
  }

  protected override inTurn<T>(work: () => T | Promise<T>): Promise<T> {
    return super.inTurn(() => {
      this.#requireHistory();
      return work();
    });
  }

  #requireHistory(): void {
    const { repository } = this.parts;
    const lost = !hasHistory(repository) || !entryAt(join(this.dir, ".git"));
    this.#spare.recover(lost);
    if (lost) requireHistory(repository, this.dir);
  }

  #sharedSnapshot(): Promise<string> {
    return this.#upcoming ??= this.inTurn(async () => {
      this.#upcoming = undefined;
      return this.parts.commits.pin(await this.capture());
    });
  }

  async #reset(id: string): Promise<string> {
    const tree = await this.treeOf(id);
    await this.parts.checkout.reset(tree);
    this.putFrozenBack();
    return tree;
  }

  async #moveTo(commit: string): Promise<void> {
    const { repository, checkout, commits: { modules } } = this.parts;
    repository.writeRef(HEAD_REF, commit);
    this.#head = commit;
    this.tampered.clear();
    repository.point(commit, this.#branch);
    await checkout.writeIndex(repository, modules && commit);
    for (const link of await modules?.point(commit) ?? []) {
      if (link.repository) await checkout.writeIndex(link.repository, link.commit, link.path);
    }
  }
}

function refName(name: string): string {
  const escape = (text: string) =>
    [...new TextEncoder().encode(text)].map((byte) => `%${byte.toString(16).padStart(2, "0")}`)
      .join("");
  return name.split("/").map((part) => part.replace(/[^\w-]+/g, escape).slice(0, 200) || "%").join(
    "/",
  );
}
