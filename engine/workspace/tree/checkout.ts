// A folder of files and the engine's index of it. The index never holds a gitlink: a nested
// repository's files are recorded like any others, so Git never starts inside one.

import { Buffer } from "node:buffer";
import { basename, dirname, join } from "node:path";
import { entryAt, parentsOf, remove, unlock } from "../files.ts";
import { readIndex } from "../git/index_file.ts";
import { type Entry, fromRaw, GITLINK, toRaw } from "../git/objects.ts";
import type { Plumbing } from "../git/plumbing.ts";
import { GitError } from "../git/run.ts";
import { type Excludes, patternFor } from "./excludes.ts";

/** Above this many files Git's cached trees beat hashing every folder here. */
const SMALL_TREE = 500;
const MAX_NESTING = 32;
/** Tools that make a folder ignore itself also leave one of these in it. */
const CACHE_MARKS = ["CACHEDIR.TAG", "pyvenv.cfg"];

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
      if (this.#entries.length > SMALL_TREE) return await this.plumbing.text(["write-tree"]);
      return this.plumbing.repository.objects.writeTree(this.#entries);
    });
  }

  /** Makes the files equal `tree`. Ignored and excluded files stay, unless `pristine`. */
  reset(tree: string, { pristine = false } = {}): Promise<void> {
    return this.#unlocking(async () => {
      await this.plumbing.bytes(["read-tree", "--reset", "-u", tree]);
      this.#readIndex();
      if (!this.#hasStrangers(pristine)) return;
      if (pristine) await this.plumbing.bytes(["clean", "-ffdxq"]);
      else await this.#clean();
      for (const folder of this.repositories()) {
        if (pristine || !this.nested.includes(folder)) remove(join(this.dir, folder, ".git"));
      }
    });
  }

  /** The tracked folders that have a `.git` of their own. */
  repositories(): string[] {
    return [...foldersOf(this.#entries)].map(fromRaw)
      .filter((folder) => entryAt(join(this.dir, folder, ".git")));
  }

  /** Untracked paths, with every `.gitignore` shown even if it ignores itself. */
  async untracked(...flags: string[]): Promise<string[]> {
    this.#writeExcludes();
    const args = ["ls-files", "-z", "--others", "--exclude-standard", "-x", "!.gitignore"];
    const spared = this.excludes.paths.flatMap((path) => ["-x", patternFor(path)]);
    return (await this.plumbing.fields([...args, ...spared, ...flags])).map(fromRaw);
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
        repositories = (await this.untracked()).filter((path) => path.endsWith("/"))
          .map((path) => toRaw(path.slice(0, -1)));
        if (repositories.length === 0 && !this.#removeSpecialFiles()) throw error;
      }
      // Git looks inside a repository once the index has a file there; the next pass drops it.
      const id = this.plumbing.repository.objects.idOf("blob", Buffer.alloc(0));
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

  /** Whether any tracked folder holds something untracked. Usually none does, which saves a spawn. */
  #hasStrangers(pristine: boolean): boolean {
    if (this.#entries.length > SMALL_TREE) return true;
    const folders = [...foldersOf(this.#entries)].map(fromRaw);
    const files = this.#entries.map(({ path }) => fromRaw(path));
    const expected = new Set([
      ".git",
      ...folders,
      ...files,
      ...pristine ? [] : this.excludes.paths,
    ]);
    return ["", ...folders].some((folder) =>
      [...Deno.readDirSync(join(this.dir, folder))].some(({ name }) =>
        !expected.has(join(folder, name))
      )
    );
  }

  async #clean(): Promise<void> {
    // A new .gitignore could hide files from the clean, and further ones of its kind.
    for (let depth = 0; depth < MAX_NESTING; depth++) {
      const planted = (await this.untracked()).filter((path) => basename(path) === ".gitignore")
        .map((path) => join(this.dir, path))
        .filter((path) => !CACHE_MARKS.some((mark) => entryAt(join(dirname(path), mark))));
      if (planted.length === 0) break;
      planted.forEach(remove);
    }
    const spared = this.excludes.paths.flatMap((path) => ["-e", patternFor(path)]);
    await this.plumbing.bytes(["clean", "-ffdq", ...spared]);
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

function foldersOf(entries: Entry[]): Set<string> {
  const folders = new Set<string>();
  for (const { path } of entries) {
    if (folders.has(path.slice(0, path.lastIndexOf("/")))) continue;
    for (const parent of parentsOf(path)) folders.add(parent);
  }
  return folders;
}
