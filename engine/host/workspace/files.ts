// File operations for trees that a task may have booby-trapped with links and permissions.

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { dirname, isAbsolute, join, relative } from "node:path";
import { filesUnder } from "../../base/files.ts";

/** Only Windows lacks these. */
export type FileInfo = Deno.FileInfo & { mode: number; mtime: Date; ctime: Date };

/** What is at `path`, without following a last symbolic link. */
export function entryAt(path: string): FileInfo | undefined {
  // Often nothing is, and the error's stack trace would cost several times what the look does.
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    return Deno.lstatSync(path) as FileInfo;
  } catch {
    return undefined;
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

/** The text of a regular file, if there is one. */
export function textAt(path: string): string | undefined {
  return entryAt(path)?.isFile ? readFileSync(path, "utf8") : undefined;
}

/** Whether `path` is `folder` or lies under it. */
export function isWithin(folder: string, path: string): boolean {
  const rest = relative(folder, path);
  return rest !== ".." && !rest.startsWith("../") && !isAbsolute(rest);
}

/** The real location of a path whose last parts may not exist yet. */
export function realLocation(path: string): string {
  if (entryAt(path)) return Deno.realPathSync(path);
  return join(realLocation(dirname(path)), relative(dirname(path), path));
}

/** `a/b/c` gives `a` and `a/b`. */
export function parentFolders(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}

/** The regular files at or under `path`, from `root`. Never through a link: a turn could point one anywhere. */
export function filesAt(root: string, path: string): string[] {
  if (!parentFolders(path).every((parent) => entryAt(join(root, parent))?.isDirectory)) return [];
  const entry = entryAt(join(root, path));
  if (!entry?.isDirectory) return entry?.isFile ? [path] : [];
  return filesUnder(join(root, path)).map((file) => join(path, file));
}

/** Removes whatever is at `path`, read-only folders included. */
export function remove(path: string): void {
  if (!entryAt(path)) return;
  try {
    Deno.removeSync(path, { recursive: true });
  } catch (error) {
    if (!(error instanceof Deno.errors.PermissionDenied)) throw error;
    unlock(path);
    Deno.removeSync(path, { recursive: true });
  }
}

/** Gives the owner back the right to read each file and change each folder under `path`. */
export function unlock(path: string): void {
  const entry = entryAt(path);
  if (!entry || entry.isSymlink || entry.uid !== Deno.uid()) return;
  const needed = entry.isDirectory ? 0o700 : 0o400;
  if ((entry.mode & needed) !== needed) Deno.chmodSync(path, entry.mode | needed);
  if (!entry.isDirectory) return;
  for (const { name } of [...Deno.readDirSync(path)]) unlock(join(path, name));
}

/** Makes each parent of `path` a real folder under `root`, replacing any link or file. */
export function makeParents(root: string, path: string): void {
  for (const parent of parentFolders(path).map((part) => join(root, part))) {
    if (entryAt(parent)?.isDirectory) continue;
    remove(parent);
    Deno.mkdirSync(parent);
  }
}

/** Clears the way for a new file at `path` under `root`, and returns its full path. */
export function vacate(root: string, path: string): string {
  makeParents(root, path);
  remove(join(root, path));
  return join(root, path);
}

/** Writes a whole file or none of it. */
export function replaceFile(
  path: string,
  content: string | Uint8Array,
  scratch = `${path}.lock`,
): void {
  Deno.mkdirSync(dirname(path), { recursive: true });
  remove(scratch);
  Deno.writeFileSync(
    scratch,
    typeof content === "string" ? new TextEncoder().encode(content) : content,
  );
  if (entryAt(path)?.isDirectory) remove(path);
  Deno.renameSync(scratch, path);
}

export function digestOfFile(path: string): string {
  const hash = createHash("sha256");
  using file = Deno.openSync(path);
  const buffer = new Uint8Array(Math.min(file.statSync().size + 1, 1024 * 1024));
  for (let read; (read = file.readSync(buffer)) !== null;) hash.update(buffer.subarray(0, read));
  return hash.digest("hex");
}

export function wholeSeconds(ms: number): number {
  return Math.floor(ms / 1000);
}

/** Deno gives `ctime` in whole seconds. After a plain write, `mtime` has the rest. */
export function lastChange(mtimeMs: number, ctimeMs: number): number {
  return wholeSeconds(mtimeMs) === wholeSeconds(ctimeMs) ? mtimeMs : ctimeMs;
}

/**
 * Text that changes whenever the file does. Undefined while the file is so new that another write
 * could fall in the same tick of the clock. With `trustsMtime` that is sooner, but a write can then
 * hide by putting the time back within the second.
 */
export function settledStamp(
  { ino, size, mode, mtime, ctime }: Deno.FileInfo,
  { trustsMtime = false } = {},
): string | undefined {
  const times = [mtime!.getTime(), ctime!.getTime()] as const;
  const changed = trustsMtime ? lastChange(...times) : times[1];
  const tick = changed % 1000 === 0 ? 2000 : 50;
  return Date.now() - changed > tick ? `${ino} ${size} ${mode} ${times}` : undefined;
}

/** A private temporary folder, removed at the end of a `using` block. */
export function temporaryDir(purpose = "turn"): { path: string } & Disposable {
  const path = Deno.realPathSync(Deno.makeTempDirSync({ prefix: `crucible-${purpose}-` }));
  return { path, [Symbol.dispose]: () => remove(path) };
}

/** A second name for a file that never changes, or a copy if it lies on another file system. */
export function linkOrCopy(from: string, to: string): void {
  try {
    Deno.linkSync(from, to);
  } catch (error) {
    if (error instanceof Deno.errors.AlreadyExists) return;
    Deno.copyFileSync(from, `${to}.part`);
    Deno.renameSync(`${to}.part`, to);
  }
}
