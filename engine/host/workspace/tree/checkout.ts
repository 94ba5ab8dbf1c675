// A folder of files and the engine's index of it. The index never holds a gitlink: a nested
// repository's files are recorded like any others, so Git never starts inside one.

import { Buffer } from "node:buffer";
import { join } from "node:path";
import { entryAt, parentsOf, remove, unlock } from "../files.ts";
import { readIndex } from "../git/index_file.ts";
import { type Entry, fromRaw, GITLINK, toRaw } from "../git/objects.ts";
import type { Plumbing } from "../git/plumbing.ts";
import { GitError } from "../../../base/git.ts";
import { listUntracked, removeUntracked, removeUntrackedIn, type Sparing } from "./discard.ts";
import { type Excludes, patternFor } from "./excludes.ts";

const MAX_NESTING = 32;

export class Checkout {
  readonly dir: string;
  /** Folders whose own `.git` belongs there. */
  nested: string[] = [];
  #entries: Entry[] = [];

  constructor(readonly plumbing: Plumbing, public excludes: Excludes) {
    this.dir = plumbing.workTree;
  }

  /** Whether the index has this file, or files under this folder. */
  tracks(path: string): boolean {
    const raw = toRaw(path);
    return this.#entries.some((entry) => isUnder(entry.path, raw));
  }

  /** Makes the index equal `tree`, and leaves the files alone. */
  async load(tree: string): Promise<void> {
    await this.plumbing.bytes(["read-tree", tree]);
    this.#readIndex();
  }

  /** Records the files as they are, and returns their tree. */
  capture(): Promise<string> {
    return this.#unlocking(async () => {
      const before = this.#entries;
      await this.#addAll();
      await this.#dropExcluded(before);
      return this.plumbing.repository.objects.writeTree(this.#entries);
    });
  }

  /** Makes the files equal `tree`. Ignored and excluded files stay, unless `pristine`. */
  reset(tree: string, { pristine = false } = {}): Promise<void> {
    return this.#unlocking(async () => {
      await this.plumbing.bytes(["read-tree", "--reset", "-u", tree]);
      this.#readIndex();
      this.#writeExcludes();
      if (pristine) await this.plumbing.bytes(["clean", "-ffdxq"]);
      else await removeUntracked(this.plumbing, this.#sparing());
      for (const folder of this.repositories()) {
        if (!this.nested.includes(folder)) remove(join(this.dir, folder, ".git"));
      }
    });
  }

  /** Removes from `folders` what a discard would, but for `wanted`, and returns its paths. */
  sweep(folders: string[], wanted: Set<string>): Promise<string[]> {
    return this.#unlocking(async () => {
      this.#writeExcludes();
      return await removeUntrackedIn(this.plumbing, folders, { ...this.#sparing(), wanted });
    });
  }

  /** The tracked folders that have a `.git` of their own. */
  repositories(): string[] {
    return [...new Set(this.#entries.flatMap(({ path }) => parentsOf(path)))].map(fromRaw)
      .filter((folder) => entryAt(join(this.dir, folder, ".git")));
  }

  /** What is neither tracked nor ignored, a wholly untracked folder as one path. */
  async leftovers(): Promise<string[]> {
    this.#writeExcludes();
    const paths = await listUntracked(this.plumbing, this.excludes.paths, [
      "--directory",
      "--no-empty-directory",
    ]);
    return paths.map((path) => path.replace(/\/$/, ""));
  }

  #sparing(): Sparing {
    return { spared: this.excludes.paths, tracks: (folder) => this.tracks(folder) };
  }

  async #addAll(): Promise<void> {
    this.#writeExcludes();
    const held = this.excludes.held.map((path) => `:(exclude,literal)${path}`);
    for (let depth = 0; depth < MAX_NESTING; depth++) {
      let repositories: string[];
      try {
        await this.plumbing.bytes(["add", "--all", "--", ...held]);
        this.#readIndex();
        repositories = this.#entries.filter(({ mode }) => mode === GITLINK).map(({ path }) => path);
        if (repositories.length === 0) return;
      } catch (error) {
        // Git refuses a nested repository that has no commit.
        repositories = (await listUntracked(this.plumbing, this.excludes.paths)).filter((path) =>
          path.endsWith("/")
        )
          .map((path) => toRaw(path.slice(0, -1)));
        if (repositories.length === 0 && !this.#removeSpecialFiles()) throw error;
      }
      // Git looks inside a repository once the index has a file there; the next pass drops it.
      const id = this.plumbing.repository.objects.hashObject("blob", Buffer.alloc(0));
      const files = repositories.map((path) => ({
        path: `${path}/.crucible-seed`,
        mode: "100644",
        id,
      }));
      await this.plumbing.updateIndex(files);
    }
    throw new GitError("add", `repositories in ${this.dir} nest more than ${MAX_NESTING} deep`);
  }

  /** Git cannot record a pipe or socket that took a tracked file's place. */
  #removeSpecialFiles(): boolean {
    const special = this.#entries.map(({ path }) => join(this.dir, fromRaw(path)))
      .filter((path) => entryAt(path)?.isFIFO() || entryAt(path)?.isSocket());
    special.forEach(remove);
    return special.length > 0;
  }

  /** A `.gitignore` with `!` lines outranks Git's exclude file. */
  async #dropExcluded(before: Entry[]): Promise<void> {
    const excluded = this.excludes.paths.map(toRaw);
    const isExcluded = ({ path }: Entry) => excluded.some((folder) => isUnder(path, folder));
    const found = this.#entries.filter(isExcluded);
    if (found.length === 0) return;
    const tracked = new Set(before.filter(isExcluded).map(({ path }) => path));
    const added = found.filter(({ path }) => !tracked.has(path));
    if (added.length === 0) return;
    await this.plumbing.updateIndex(added.map((entry) => ({ ...entry, mode: "0" })));
    this.#readIndex();
  }

  /** Tries again with permissions mended, if a task took them away. */
  async #unlocking<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      if (!/permission denied|failed to remove/i.test(String(error))) throw error;
      unlock(this.dir);
      return await work();
    }
  }

  #writeExcludes(): void {
    const { patterns, paths } = this.excludes;
    this.plumbing.ensure("info/exclude", `${[...patterns, ...paths.map(patternFor)].join("\n")}\n`);
  }

  #readIndex(): void {
    const { index, repository } = this.plumbing;
    this.#entries = readIndex(index, repository.objects.hash);
  }
}

function isUnder(path: string, folder: string): boolean {
  return path.startsWith(folder) && (path.length === folder.length || path[folder.length] === "/");
}
