// One repository's files and the engine's index of them. The index never holds a gitlink: a nested
// repository's files are recorded like any others, so Git never starts inside one.

import { Buffer } from "node:buffer";
import { basename, join } from "node:path";
import { GitError } from "../../../base/git.ts";
import { entryAt, parentFolders, remove } from "../files.ts";
import { type IndexEntry, readIndex } from "../git/index_file.ts";
import { fromRaw, GITLINK, toRaw } from "../git/objects.ts";
import type { Plumbing } from "../git/plumbing.ts";
import { ignorePatterns } from "../git/settings.ts";
import { listUntracked, removeUntracked, removeUntrackedIn, type Sparing } from "./discard.ts";
import { type Excludes, patternFor, TOOLBOX_MARK } from "./excludes.ts";
import type { Timestamps } from "./timestamps.ts";

const MAX_NESTING = 32;

/** The files outside a tree that a reset leaves alone. */
export type Leaving = "nothing" | "ignored" | "untracked";

export class Worktree {
  readonly dir: string;
  entries: IndexEntry[] = [];
  /** The tree that the index holds, when known. */
  #tree?: string;
  /** The paths that a switch has ever changed. Git writes one again if its time was moved. */
  readonly #switched = new Set<string>();

  constructor(readonly plumbing: Plumbing, private readonly timestamps: Timestamps) {
    this.dir = plumbing.workTree;
  }

  /** Whether the index has this file, or files under this folder. */
  tracks(path: string): boolean {
    const raw = toRaw(path);
    return this.entries.some((entry) => isUnder(entry.path, raw));
  }

  /** Makes the index equal `tree`, and leaves the files alone. */
  async load(tree: string): Promise<void> {
    await this.plumbing.bytes(["read-tree", tree]);
    this.#readIndex();
    this.#tree = tree;
  }

  /** For when the folder is gone. */
  forget(): void {
    remove(this.plumbing.index);
    this.entries = [];
    this.#tree = undefined;
  }

  /** Records the files, and returns their tree. With `judged`, no edit can pass for its forerunner. */
  async capture(excludes: Excludes, judged: boolean): Promise<string> {
    const { objects } = this.plumbing.repository;
    const [before, known] = [this.entries, this.#tree];
    this.#tree = undefined;
    await this.#addAll(excludes);
    const same = (entry: IndexEntry, at: number) =>
      entry.id === before[at].id && entry.path === before[at].path &&
      entry.mode === before[at].mode;
    if (known && before.length === this.entries.length && this.entries.every(same)) {
      return this.#tree = known;
    }
    const earlier = new Map(before.map((entry) => [entry.path, entry]));
    await this.#dropExcluded(excludes.paths, earlier);
    for (const { path, id } of this.entries) {
      const was = earlier.get(path);
      if (was?.id === id) continue;
      objects.mirror(id);
      const file = this.#fileAt(path);
      if (judged) this.timestamps.renew(file);
      if (!(judged && was) && !this.timestamps.knows(file)) continue;
      if (was) this.timestamps.had(file, was.id, was);
      this.timestamps.arrived(file, id, "task");
    }
    return this.#tree = objects.writeTree(this.entries);
  }

  /** Makes the files equal `tree`, but for `spared`. */
  async reset(tree: string, spared: string[], leaving: Leaving): Promise<void> {
    if (leaving === "untracked") return await this.#switchTo(tree);
    this.#writeExcludes(spared);
    const [stale, untracked] = await Promise.all([
      this.plumbing.fields(["diff-index", "-z", "--name-only", tree]),
      leaving === "ignored" ? listUntracked(this.plumbing, spared, ["--directory"]) : [],
    ]);
    if (stale.length > 0 || tree !== this.#tree) await this.#checkOut(tree, stale);
    if (leaving === "nothing") {
      const patterns = spared.flatMap((path) => ["-e", patternFor(path)]);
      await this.plumbing.bytes(["clean", "-ffdxq", ...patterns]);
    } else if (untracked.length > 0 || stale.some((path) => basename(path) === ".gitignore")) {
      await removeUntracked(this.plumbing, this.#sparing(spared));
    }
  }

  /** Removes from `folders` what a discard would, but for `wanted`, and returns its paths. */
  sweep(folders: string[], spared: string[], wanted: Set<string>): Promise<string[]> {
    this.#writeExcludes(spared);
    return removeUntrackedIn(this.plumbing, folders, { ...this.#sparing(spared), wanted });
  }

  /** The tracked folders that have a `.git` of their own. */
  repositories(): string[] {
    return this.#folders().filter((folder) => entryAt(join(this.dir, folder, ".git")));
  }

  /** What is neither tracked nor ignored, a wholly untracked folder as one path. */
  async leftovers(spared: string[]): Promise<string[]> {
    this.#writeExcludes(spared);
    const paths = await listUntracked(this.plumbing, spared, [
      "--directory",
      "--no-empty-directory",
    ]);
    return paths.map((path) => path.replace(/\/$/, ""));
  }

  /** Ignored files too. */
  async everythingUntracked(): Promise<string[]> {
    const paths = await this.plumbing.fields(["ls-files", "-z", "--others", "--directory"]);
    return paths.map((path) => fromRaw(path).replace(/\/$/, ""));
  }

  /** `stale` has every path that Git will write or remove. */
  async #checkOut(tree: string, stale: string[]): Promise<void> {
    const { timestamps } = this;
    const tracked = new Set(this.entries.map(({ path }) => path));
    for (const path of stale) {
      const file = this.#fileAt(path);
      if (tracked.has(path) || tracked.size > 0 && entryAt(file)) timestamps.leaving(file);
    }
    await this.#writeFiles(tree);
    if (!this.#settleTimes(new Set(stale))) return;
    // Or the next reset would take these for edited, and write them again.
    await this.plumbing.bytes(["update-index", "-q", "--refresh"]);
    this.#readIndex();
  }

  /** In one Git process, since the index says afterwards which contents left. */
  async #switchTo(tree: string): Promise<void> {
    const left = new Map(this.entries.map((entry) => [entry.path, entry]));
    await this.#writeFiles(tree);
    for (const { path, id } of this.entries) {
      if (!left.has(path)) this.#switched.add(path);
      if (left.get(path)?.id === id) left.delete(path);
    }
    for (const [path, entry] of left) {
      // Once a time has been moved, the index no longer has it.
      if (!this.#switched.has(path) || !this.timestamps.knows(this.#fileAt(path))) {
        this.timestamps.had(this.#fileAt(path), entry.id, entry);
      }
      this.#switched.add(path);
    }
    this.#settleTimes(this.#switched);
  }

  async #writeFiles(tree: string): Promise<void> {
    this.#tree = undefined;
    // Git would follow a link in a folder's place, and take what it finds there for up to date.
    for (const folder of this.#folders().map((folder) => join(this.dir, folder))) {
      if (entryAt(folder)?.isSymlink) remove(folder);
    }
    await this.plumbing.bytes(["read-tree", "--reset", "-u", tree]);
    this.#readIndex();
    this.#tree = tree;
  }

  /** Says whether the time of any of these paths had to move. */
  #settleTimes(written: Set<string>): boolean {
    const { timestamps } = this;
    return this.entries.filter(({ path, id }) => {
      const file = written.has(path) && this.#fileAt(path);
      return file && timestamps.knows(file) && timestamps.arrived(file, id, "engine");
    }).length > 0;
  }

  /** Those that hold tracked files, parents first. */
  #folders(): string[] {
    const inner = new Set(this.entries.map(({ path }) => path.slice(0, path.lastIndexOf("/") + 1)));
    return [...new Set([...inner].flatMap(parentFolders))].map(fromRaw);
  }

  #fileAt(path: string): string {
    return join(this.dir, fromRaw(path));
  }

  #sparing(spared: string[]): Sparing {
    return { spared, tracks: (folder) => this.tracks(folder) };
  }

  async #addAll({ paths, held }: Excludes): Promise<void> {
    this.#writeExcludes(paths);
    const skipped = held.map((path) => `:(exclude,literal)${path}`);
    for (let depth = 0; depth < MAX_NESTING; depth++) {
      let repositories: string[];
      try {
        await this.plumbing.bytes(["add", "--all", "--", ...skipped]);
        this.#readIndex();
        repositories = this.entries.filter(({ mode }) => mode === GITLINK).map(({ path }) => path);
        if (repositories.length === 0) return;
      } catch (error) {
        // Git refuses a nested repository that has no commit.
        repositories = (await listUntracked(this.plumbing, paths))
          .flatMap((path) => path.endsWith("/") ? toRaw(path.slice(0, -1)) : []);
        if (repositories.length === 0 && !this.#removeSpecialFiles()) throw error;
      }
      // Git looks inside a repository once the index has a file there; the next pass drops it.
      const id = this.plumbing.repository.objects.hashObject("blob", Buffer.alloc(0));
      await this.plumbing.updateIndex(
        repositories.map((path) => ({ path: `${path}/.crucible-seed`, mode: "100644", id })),
      );
    }
    throw new GitError("add", `repositories in ${this.dir} nest more than ${MAX_NESTING} deep`);
  }

  /** Git cannot record a pipe or socket that took a tracked file's place. */
  #removeSpecialFiles(): boolean {
    const special = this.entries.map(({ path }) => this.#fileAt(path))
      .filter((path) => entryAt(path)?.isFifo || entryAt(path)?.isSocket);
    special.forEach(remove);
    return special.length > 0;
  }

  /** A `.gitignore` with `!` lines outranks Git's exclude file, and a toolbox is in neither. */
  async #dropExcluded(paths: string[], tracked: Map<string, unknown>): Promise<void> {
    const added = this.entries.filter(({ path }) => !tracked.has(path));
    const toolboxes = added.filter(({ path }) => basename(path) === TOOLBOX_MARK)
      .flatMap(({ path }) => parentFolders(path).slice(-1));
    const excluded = new Set([...paths.map(toRaw), ...toolboxes]);
    const found = added.filter(({ path }) =>
      [path, ...parentFolders(path)].some((it) => excluded.has(it))
    );
    if (found.length === 0) return;
    await this.plumbing.updateIndex(found.map((entry) => ({ ...entry, mode: "0" })));
    this.#readIndex();
  }

  #writeExcludes(paths: string[]): void {
    const patterns = [...ignorePatterns(this.plumbing.settings), ...paths.map(patternFor)];
    this.plumbing.ensure("info/exclude", `${patterns.join("\n")}\n`);
  }

  #readIndex(): void {
    const { index, repository } = this.plumbing;
    this.entries = readIndex(index, repository.objects.hash);
  }
}

function isUnder(path: string, folder: string): boolean {
  return path.startsWith(folder) && (path.length === folder.length || path[folder.length] === "/");
}
