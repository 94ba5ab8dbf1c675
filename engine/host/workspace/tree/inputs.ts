// The files staged in a tree's `inputs/`. Down a chain each task is given its forerunner's files and
// a few more, so a file that is still wanted and still intact is left where it is.

import { readdirSync, rmdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { UserError } from "../../../../dsl/errors.ts";
import {
  digestOfFile,
  entryAt,
  isWithin,
  parentFolders,
  remove,
  replaceFile,
  settledStamp,
  textAt,
  vacate,
} from "../files.ts";
import type { Repository } from "../git/repository.ts";
import type { StagedFile } from "../types.ts";
import type { Checkout } from "./checkout.ts";
import { patternFor } from "./excludes.ts";

const ROOT = "inputs";

interface Entry {
  /** Relative to the tree. */
  path: string;
  place: string;
  /** From the last time that it was found as staged. */
  stamp?: string;
}

interface Copy extends Entry {
  mode: number;
  /** Of the original, once it is needed. */
  digest?: string;
}

interface Folder extends Entry {
  /** What was staged in it. */
  names: Set<string>;
}

export class StagedInputs {
  readonly #files = new Map<StagedFile, Copy>();
  readonly #folders = new Map<string, Folder>();

  /** `list` is a file that names what is staged, for a tree that outlives a crash. */
  constructor(
    private readonly checkout: Checkout,
    private readonly repository: Repository,
    private readonly list?: string,
  ) {
    for (const path of (list && textAt(list) || "").split("\0")) {
      if (path.startsWith(`${ROOT}/`) && !checkout.tracks(path)) this.#remove(path);
    }
    if (list) remove(list);
    checkout.staged = () => this.#excludes();
  }

  replace(files: StagedFile[]): void {
    const { checkout, list } = this;
    const pathOf = (file: StagedFile) => this.#files.get(file)?.path ?? stagedPath(file.to);
    const paths = files.map(pathOf);
    const taken = checkout.tracks(ROOT) && paths.find((path) => checkout.tracks(path));
    if (taken) {
      throw new UserError(`cannot stage ${taken}, which the repository tracks; rename the task`);
    }
    const wanted = new Set(files);
    const stale = [...this.#files].filter(([file, entry]) =>
      !wanted.has(file) || !isIntact(file, entry)
    );
    for (const [file, { path }] of stale) {
      this.#files.delete(file);
      this.#remove(path);
    }
    if (list && stale.length > 0) {
      if (this.#files.size === 0) remove(list);
      else replaceFile(list, listed([...this.#files.values()].map(({ path }) => path)));
    }
    const fresh = files.filter((file) => !this.#files.has(file));
    if (fresh.length === 0) return;
    if (list) Deno.writeTextFileSync(list, listed(fresh.map(pathOf)), { append: true });
    this.repository.addExcludes(fresh.map(pathOf).map(patternFor));
    for (const file of fresh) this.#add(file);
  }

  #add(file: StagedFile): void {
    const path = stagedPath(file.to);
    const place = vacate(this.checkout.dir, path);
    const mode = Deno.statSync(file.from).mode! & 0o555;
    this.#files.set(file, { path, place, mode });
    let child = path;
    for (const parent of parentFolders(path).toReversed()) {
      const folder = this.#folders.get(parent) ??
        { path: parent, place: join(this.checkout.dir, parent), names: new Set() };
      this.#folders.set(parent, folder);
      folder.names.add(basename(child));
      child = parent;
    }
    Deno.copyFileSync(file.from, place);
    Deno.chmodSync(place, mode);
  }

  /** Removes a file, and the folders that held nothing else. */
  #remove(path: string): void {
    for (let child = path; child !== "." && !this.#folders.get(child)?.names.size;) {
      this.#folders.delete(child);
      this.#folders.get(dirname(child))?.names.delete(basename(child));
      child = dirname(child);
    }
    const folders = parentFolders(path).map((folder) => join(this.checkout.dir, folder));
    if (!folders.every((folder) => entryAt(folder)?.isDirectory)) return;
    remove(join(this.checkout.dir, path));
    try {
      for (const folder of folders.toReversed()) rmdirSync(folder);
    } catch {
      // It holds something else.
    }
  }

  /** The whole folder while it holds nothing else, which spares Git a walk through it. */
  #excludes(): string[] {
    if (this.#files.size === 0) return [];
    if (this.#folders.values().every(holdsOnlyStaged)) return [ROOT];
    return [...this.#files.values()].map(({ path }) => path);
  }
}

function isIntact({ from }: StagedFile, copy: Copy): boolean {
  return isVerified(
    copy,
    ({ isFile, mode }) =>
      isFile && (mode! & 0o777) === copy.mode &&
      digestOfFile(copy.place) === (copy.digest ??= digestOfFile(from)),
  );
}

function holdsOnlyStaged(folder: Folder): boolean {
  return isVerified(
    folder,
    ({ isDirectory }) =>
      isDirectory && readdirSync(folder.place).every((name) => folder.names.has(name)),
  );
}

/** Asks `check` only if the entry may have changed since it last said yes. */
function isVerified(entry: Entry, check: (info: Deno.FileInfo) => boolean): boolean {
  try {
    const info = Deno.lstatSync(entry.place);
    const stamp = settledStamp(info, { trustsMtime: true });
    if (stamp && stamp === entry.stamp) return true;
    if (!check(info)) return false;
    entry.stamp = stamp;
    return true;
  } catch {
    return false;
  }
}

function listed(paths: string[]): string {
  return paths.map((path) => `${path}\0`).join("");
}

function stagedPath(to: string): string {
  const path = join(ROOT, to);
  if (path !== ROOT && isWithin(ROOT, path)) return path;
  throw new UserError(`cannot stage ${JSON.stringify(to)}: it lies outside inputs/`);
}
