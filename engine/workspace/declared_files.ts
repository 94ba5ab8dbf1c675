// A task's `emits_files`: copied out of its tree, all or nothing, before any reset.

import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { readdirSync } from "node:fs";
import { join, normalize, resolve } from "node:path";
import {
  digestOf,
  entryAt,
  explainDiskError,
  isWithin,
  parentsOf,
  remove,
  vacate,
} from "./files.ts";
import type { StagedFile } from "./types.ts";

export const MAX_DECLARED_BYTES = 256 * 1024 * 1024;

/** The files that a run's tasks declared, under `state/files/<task>/`. */
export class DeclaredFiles {
  readonly #dir: string;
  readonly #scratch: string;
  /** Bytes held for each folder, read from disk when first needed. */
  #sizes?: Map<string, number>;

  constructor(stateDir: string, private readonly limit = MAX_DECLARED_BYTES) {
    this.#dir = join(stateDir, "files");
    this.#scratch = join(stateDir, "files.tmp");
  }

  /** Call before an attempt. The result tells whether the attempt wrote every one of `paths`. */
  watch(treeDir: string, paths: string[]): () => boolean {
    const before = paths.map((path) => fingerprint(join(treeDir, path)));
    return () => paths.every((path, index) => fingerprint(join(treeDir, path)) !== before[index]);
  }

  /** Replaces the task's files with `paths`. If one cannot be taken, none is, and it says why. */
  capture(task: string, treeDir: string, paths: string[]): string | undefined {
    const files = [...new Set(paths.map((path) => normalize(path)))];
    const problem = files.map((path) => problemWith(treeDir, path)).find(Boolean);
    if (problem) return problem;
    const size = sizeOf(treeDir, files);
    const folder = folderName(task);
    const sizes = this.#sizes ??= this.#measure();
    const others = sizes.values().reduce((sum, bytes) => sum + bytes, 0) - (sizes.get(folder) ?? 0);
    if (others + size > this.limit) {
      return `declared files of ${size} bytes would take the run past its limit of ${
        this.limit / 2 ** 20
      } MiB`;
    }
    try {
      remove(this.#scratch);
      Deno.mkdirSync(this.#scratch, { recursive: true });
      for (const path of files) Deno.copyFileSync(join(treeDir, path), vacate(this.#scratch, path));
      Deno.mkdirSync(this.#dir, { recursive: true });
      Deno.renameSync(this.#scratch, vacate(this.#dir, folder));
    } catch (error) {
      throw explainDiskError(error);
    }
    sizes.set(folder, size);
  }

  /** Forgets a task's files, such as those of an earlier round. */
  discard(task: string): void {
    remove(this.dirOf(task));
    this.#sizes?.delete(folderName(task));
  }

  dirOf(task: string): string {
    return join(this.#dir, folderName(task));
  }

  /** The task's captured files, ready for `stageInputs`. */
  staged(task: string): StagedFile[] {
    const dir = this.dirOf(task);
    return filesUnder(dir).map((path) => ({
      from: join(dir, path),
      to: join(folderName(task), path),
    }));
  }

  #measure(): Map<string, number> {
    const folders = entryAt(this.#dir) ? readdirSync(this.#dir) : [];
    return new Map(folders.map((folder) => {
      const dir = join(this.#dir, folder);
      return [folder, sizeOf(dir, filesUnder(dir))];
    }));
  }
}

/** A task's or instance's name as one path part. */
function folderName(task: string): string {
  const escape = (char: string) =>
    `%${char.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`;
  const name = task.replace(/[%/\p{Cc}]|(?<=^|\[)\./gu, escape);
  if (Buffer.byteLength(name) <= 200) return name;
  return `${name.slice(0, 50).toWellFormed()}%~${
    createHash("sha256").update(task).digest("hex").slice(0, 16)
  }`;
}

function fingerprint(path: string): string {
  const entry = entryAt(path);
  if (!entry?.isFile()) return "";
  // Two writes within one tick of the file system's clock have the same times.
  const content = entry.size <= 1024 * 1024 && entry.mode & 0o400 ? digestOf(path) : "";
  return `${entry.ino} ${entry.size} ${entry.mtimeMs} ${content}`;
}

function problemWith(root: string, path: string): string | undefined {
  const refusal = (reason: string) => `declared file ${JSON.stringify(path)} ${reason}`;
  if (!isWithin(root, resolve(root, path))) return refusal("lies outside the workspace");
  if ([...parentsOf(path), path].some((part) => entryAt(join(root, part))?.isSymbolicLink())) {
    return refusal("has a symbolic link on its path");
  }
  const entry = entryAt(join(root, path));
  if (!entry) return refusal("is missing");
  if (!entry.isFile()) return refusal("is not a regular file");
  if (entry.nlink > 1) return refusal("has more than one hard link");
  if (!(entry.mode & 0o400)) return refusal("is not readable");
}

function sizeOf(root: string, paths: string[]): number {
  return paths.reduce((sum, path) => sum + entryAt(join(root, path))!.size, 0);
}

function filesUnder(dir: string): string[] {
  if (!entryAt(dir)?.isDirectory()) return [];
  const paths = readdirSync(dir, { recursive: true, encoding: "utf8" });
  return paths.filter((path) => entryAt(join(dir, path))?.isFile()).sort();
}
