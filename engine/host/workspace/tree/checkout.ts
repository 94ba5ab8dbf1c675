// A folder of files, seen as one flat tree. Each module in it is a worktree of its own, since its
// attributes, ignore rules and filters are its own. Files outside a sparse checkout are in the tree
// and not in the folder, until a commit changes them.

import { join } from "node:path";
import { noAnswer } from "../../../base/git.ts";
import { entryAt, makeParents, parentFolders, remove, unlock } from "../files.ts";
import { type Entry, fromRaw, toRaw } from "../git/objects.ts";
import { Plumbing } from "../git/plumbing.ts";
import type { Repository } from "../git/repository.ts";
import type { GitSettings } from "../git/settings.ts";
import type { Excludes } from "./excludes.ts";
import { Timestamps } from "./timestamps.ts";
import { type Leaving, Worktree } from "./worktree.ts";

export interface Layout {
  /** Parents first. */
  modules: { path: string; settings: GitSettings }[];
  /** The files that a sparse checkout leaves out. */
  sparse: Entry[];
}

export class Checkout {
  readonly dir: string;
  readonly timestamps = new Timestamps();
  /** Folders whose own `.git` belongs there. */
  nested: string[] = [];
  /** Excluded for now, beside `excludes`. */
  staged: () => string[] = () => [];
  /** By folder with its last slash, parents first. The top one's is empty. */
  readonly #worktrees: Map<string, Worktree>;
  /** The files of the current tree that are not in the folder. */
  #absent: Entry[] = [];

  constructor(
    readonly plumbing: Plumbing,
    public excludes: Excludes,
    readonly layout: Layout = { modules: [], sparse: [] },
  ) {
    const { workTree, gitDir, repository, processes } = plumbing;
    this.dir = workTree;
    this.#worktrees = new Map([["", new Worktree(plumbing, this.timestamps)]]);
    for (const [index, { path, settings }] of layout.modules.entries()) {
      const place = join(gitDir, `module-${index}`);
      const own = new Plumbing(place, join(workTree, path), repository, processes, settings);
      this.#worktrees.set(`${path}/`, new Worktree(own, this.timestamps));
    }
  }

  /** Whether the tree has this file, or files under this folder. */
  tracks(path: string): boolean {
    const folder = `${path}/`;
    return [...this.#worktrees].some(([prefix, worktree]) =>
      prefix.startsWith(folder)
        ? worktree.entries.length > 0
        : path.startsWith(prefix) && worktree.tracks(path.slice(prefix.length))
    );
  }

  /** Every file of the tree. */
  paths(): string[] {
    return [...this.#present(), ...this.#absent].map(({ path }) => fromRaw(path));
  }

  /** Takes `tree` for what the folder holds, and leaves the files alone. */
  async load(tree: string): Promise<void> {
    const trees = await this.#split(tree);
    for (const [prefix, worktree] of this.#worktrees) {
      if (trees.has(prefix) && this.#isFolder(prefix)) await worktree.load(trees.get(prefix)!);
      else worktree.forget();
    }
  }

  /** Records the files as they are, and returns their tree. `judged` if they are to be measured. */
  capture({ judged = false } = {}): Promise<string> {
    return this.#unlocking(async () => {
      let tree = "";
      for (const [prefix, worktree] of this.#worktrees) {
        if (!this.#isFolder(prefix)) worktree.forget();
        else tree = await worktree.capture(this.#excludesIn(prefix), judged);
      }
      if (this.#isOnePiece) return tree;
      const present = this.#present();
      const files = new Set(present.map(({ path }) => path));
      const folders = new Set(present.flatMap(({ path }) => parentFolders(path)));
      const { stays = [], replaced } = Object.groupBy(
        this.#absent,
        ({ path }) =>
          folders.has(path) || [path, ...parentFolders(path)].some((it) => files.has(it))
            ? "replaced"
            : "stays",
      );
      this.#absent = stays;
      // Makes a partial clone fetch the old contents, which every later diff needs.
      const stdin = replaced?.map(({ id }) => `${id}\n`).join("");
      if (stdin) {
        await this.plumbing.bytes(["cat-file", "--batch-check"], { stdin }).catch(noAnswer);
      }
      return this.plumbing.repository.objects.writeTree([...present, ...this.#absent]);
    });
  }

  /** Makes the files equal `tree`. Excluded files count as ignored. */
  reset(tree: string, leaving: Leaving = "ignored"): Promise<void> {
    return this.#unlocking(async () => {
      const trees = await this.#split(tree);
      for (const [prefix, worktree] of this.#worktrees) {
        if (!trees.has(prefix)) {
          worktree.forget();
          continue;
        }
        makeParents(this.dir, prefix);
        const spared = [
          ...leaving === "nothing"
            ? []
            : within(prefix, [...this.excludes.paths, ...this.staged()]),
          ...within(prefix, [...trees.keys()].map((module) => module.slice(0, -1))),
        ];
        await worktree.reset(trees.get(prefix)!, spared, leaving);
      }
      for (const folder of this.repositories()) {
        if (!this.nested.includes(folder)) remove(join(this.dir, folder, ".git"));
      }
    });
  }

  /** Removes from `folders` what a discard would, but for `wanted`, and returns its paths. */
  sweep(folders: string[], wanted: Set<string>): Promise<string[]> {
    return this.#unlocking(() =>
      this.#gather((worktree, prefix) => {
        const whole = folders.some((folder) => folder === "." || prefix.startsWith(`${folder}/`));
        const inside = whole ? ["."] : within(prefix, folders);
        if (inside.length === 0) return [];
        const kept = new Set(within(prefix, [...wanted]));
        return worktree.sweep(inside, this.#excludesIn(prefix).paths, kept);
      })
    );
  }

  /** The tracked folders, other than modules, that have a `.git` of their own. */
  repositories(): string[] {
    return [...this.#worktrees].flatMap(([prefix, worktree]) =>
      worktree.repositories().map((folder) => prefix + folder)
    );
  }

  /** What is neither tracked nor ignored, a wholly untracked folder as one path. */
  leftovers(): Promise<string[]> {
    return this.#gather((worktree, prefix) => worktree.leftovers(this.#excludesIn(prefix).paths));
  }

  /** Ignored files too. */
  async everythingUntracked(): Promise<string[]> {
    const paths = await this.#gather((worktree) => worktree.everythingUntracked());
    const modules = [...this.#worktrees.keys()];
    return paths.filter((path) => !modules.some((module) => module.startsWith(`${path}/`)));
  }

  /** The files that attributes give to the filter `name`. */
  filtered(name: string): Promise<string[]> {
    return this.#gather(async ({ plumbing, entries }) =>
      entries.some(({ path }) => path.endsWith(".gitattributes"))
        ? (await plumbing.fields(["ls-files", "-z", `:(attr:filter=${name})`])).map(fromRaw)
        : []
    );
  }

  /** Gives the repository that tasks see, at the top or in `module`, the index of `commit`. */
  async writeIndex(repository: Repository, commit?: string, module = ""): Promise<void> {
    const index = repository.vacateIndex();
    if (!commit && this.#isOnePiece) return Deno.copyFileSync(this.plumbing.index, index);
    const options = { index, store: repository.objects };
    await this.plumbing.bytes(["read-tree", commit ?? repository.head()!], options);
    const prefix = module && `${module}/`;
    const skipped = this.#absent.map(({ path }) => fromRaw(path))
      .filter((path) => this.#owner(path) === prefix);
    if (skipped.length === 0) return;
    const stdin = within(prefix, skipped).map((path) => `${path}\0`).join("");
    const args = ["update-index", "--skip-worktree", "-z", "--stdin"];
    await this.plumbing.bytes(args, { ...options, stdin }).catch(noAnswer);
  }

  #present(): Entry[] {
    return [...this.#worktrees].flatMap(([prefix, { entries }]) =>
      entries.map((entry) => ({ ...entry, path: toRaw(prefix) + entry.path }))
    );
  }

  get #isOnePiece(): boolean {
    return this.#worktrees.size === 1 && this.layout.sparse.length === 0;
  }

  /** The tree of each worktree that has files in `tree`. */
  async #split(tree: string): Promise<Map<string, string>> {
    if (this.#isOnePiece) return new Map([["", tree]]);
    const key = ({ mode, id, path }: Entry) => `${mode} ${id} ${path}`;
    const sparse = new Set(this.layout.sparse.map(key));
    const parts = new Map<string, Entry[]>([["", []]]);
    const entries = await this.plumbing.list(tree);
    this.#absent = entries.filter((entry) => sparse.has(key(entry)));
    for (const entry of entries) {
      const prefix = this.#owner(fromRaw(entry.path));
      if (!parts.has(prefix)) parts.set(prefix, []);
      if (sparse.has(key(entry))) continue;
      parts.get(prefix)!.push({ ...entry, path: entry.path.slice(toRaw(prefix).length) });
    }
    const { objects } = this.plumbing.repository;
    return new Map([...parts].map(([prefix, files]) => [prefix, objects.writeTree(files)]));
  }

  #owner(path: string): string {
    return [...this.#worktrees.keys()].findLast((prefix) => path.startsWith(prefix))!;
  }

  /** False if a task has put a file or a link in a module's place, or nothing. */
  #isFolder(prefix: string): boolean {
    return parentFolders(prefix).every((folder) => entryAt(join(this.dir, folder))?.isDirectory);
  }

  #excludesIn(prefix: string): Excludes {
    const modules = this.layout.modules.map(({ path }) => path)
      .filter((path) => this.#isFolder(`${path}/`));
    const { paths, held } = this.excludes;
    const all = [...paths, ...this.staged(), ...modules];
    return { paths: within(prefix, all), held: within(prefix, held) };
  }

  async #gather(
    list: (worktree: Worktree, prefix: string) => Promise<string[]> | string[],
  ): Promise<string[]> {
    const found: string[][] = [];
    for (const [prefix, worktree] of this.#worktrees) {
      if (this.#isFolder(prefix)) {
        found.push((await list(worktree, prefix)).map((it) => prefix + it));
      }
    }
    return found.flat();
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
}

/** The paths under a folder, relative to it. */
function within(prefix: string, paths: string[]): string[] {
  return paths.flatMap((path) => path.startsWith(prefix) && path.slice(prefix.length) || []);
}
