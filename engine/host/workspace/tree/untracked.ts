// A checkpoint of the files that no commit holds: installed packages and build caches. Rolling back
// to it keeps a tree warm, while nothing that later code left there survives.

import { constants, copyFileSync, linkSync, readdirSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { entryAt, type FileInfo, makeParents, parentFolders, remove, unlock } from "../files.ts";

/** Larger files are saved as a second name, which costs nothing but follows a write in place. */
const COPIED_BYTES = 1024 * 1024;

interface Saved {
  entry: FileInfo;
  /** What the file in the tree looks like while it is untouched. */
  stamp: string;
  copy: string;
  linked: boolean;
}

export class UntrackedFiles {
  #saved?: Map<string, Saved>;
  /** Large files that something has written in place, so that a link cannot save them. */
  readonly #rewritten = new Set<string>();

  /** `store` is a folder on the same file system as `root`. */
  constructor(private readonly root: string, private readonly store: string) {}

  get hasCheckpoint(): boolean {
    return this.#saved !== undefined;
  }

  save(tracked: Set<string>): void {
    this.forget();
    Deno.mkdirSync(this.store);
    const saved = new Map<string, Saved>();
    for (const [path, entry] of this.#walk(tracked)) {
      const [file, copy] = [join(this.root, path), join(this.store, String(saved.size))];
      const linked = entry.isFile && entry.size > COPIED_BYTES && !this.#rewritten.has(path);
      if (!entry.isDirectory && !duplicate(file, copy, entry, linked)) continue;
      saved.set(path, { entry, stamp: changeStamp(entry, linked), copy, linked });
    }
    this.#saved = saved;
  }

  /** False if the checkpoint was damaged, and is gone. */
  rollBack(tracked: Set<string>): boolean {
    const missing = new Map(this.#saved);
    for (const [path, entry] of this.#walk(tracked)) {
      const saved = missing.get(path);
      if (saved && saved.stamp === changeStamp(entry, saved.linked)) missing.delete(path);
      else remove(join(this.root, path));
    }
    const trackedFolders = new Set([...tracked].flatMap(parentFolders));
    let intact = true;
    for (const [path, saved] of missing) {
      const isTaken = [...parentFolders(path), path].some((part) => tracked.has(part));
      if (isTaken || trackedFolders.has(path)) continue;
      if (!this.#putBack(path, saved)) intact = false;
    }
    if (!intact) this.forget();
    return intact;
  }

  forget(): void {
    this.#saved = undefined;
    remove(this.store);
  }

  #putBack(path: string, saved: Saved): boolean {
    const { entry, copy, linked } = saved;
    const file = join(this.root, path);
    const stored = entryAt(copy);
    if (!stored && !entry.isDirectory) return false;
    if (linked && changeStamp(stored!, true) !== saved.stamp) {
      this.#rewritten.add(path);
      return false;
    }
    makeParents(this.root, path);
    if (entry.isDirectory) Deno.mkdirSync(file, { recursive: true });
    else duplicate(copy, file, entry, linked);
    saved.stamp = changeStamp(entryAt(file)!, linked);
    return true;
  }

  /** Untracked files and folders, each folder before what it holds. One may be removed meanwhile. */
  *#walk(tracked: Set<string>): Generator<[string, FileInfo]> {
    const trackedFolders = new Set([...tracked].flatMap(parentFolders));
    const folders = [""];
    for (const folder of folders) {
      for (const name of readdirSync(join(this.root, folder))) {
        const path = join(folder, name);
        const entry = path !== ".git" && !tracked.has(path) && entryAt(join(this.root, path));
        if (!entry) continue;
        if (!trackedFolders.has(path)) yield [path, entry];
        if (!entry.isDirectory || !entryAt(join(this.root, path))) continue;
        if ((entry.mode & 0o700) !== 0o700) unlock(join(this.root, path));
        folders.push(path);
      }
    }
  }
}

/** A new link moves a file's change time, so that says nothing about a linked one. */
function changeStamp(entry: FileInfo, linked: boolean): string {
  if (entry.isDirectory) return "folder";
  const { ino, mode, size, mtime, ctime } = entry;
  return `${ino} ${mode} ${size} ${mtime.getTime()} ${linked || ctime.getTime()}`;
}

/** With its time, by which build tools tell what is fresh. False for a socket or a pipe. */
function duplicate(from: string, to: string, entry: FileInfo, linked: boolean): boolean {
  if (linked) linkSync(from, to);
  else if (entry.isSymlink) Deno.symlinkSync(Deno.readLinkSync(from), to);
  else if (!entry.isFile) return false;
  else {
    copyFileSync(from, to, constants.COPYFILE_FICLONE);
    // Times are known to the millisecond. Rounded down, an output could look older than its input.
    const secs = (entry.mtime.getTime() + 1) / 1000;
    utimesSync(to, secs, secs);
  }
  return true;
}
