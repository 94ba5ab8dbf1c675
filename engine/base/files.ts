// Parts of files, and the folders that hold them.

import { Buffer } from "node:buffer";
import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";

/** Up to `length` bytes of a file, from `offset` on. */
export function readRange(path: string, offset: number, length: number): Buffer {
  using file = Deno.openSync(path);
  file.seekSync(offset, Deno.SeekMode.Start);
  const bytes = Buffer.alloc(length);
  return bytes.subarray(0, file.readSync(bytes) ?? 0);
}

/** One write may take only the start of it. */
export function writeAll(file: Deno.FsFile, text: string): void {
  let bytes: Uint8Array = Buffer.from(text);
  while (bytes.length > 0) bytes = bytes.subarray(file.writeSync(bytes));
}

/** `path`, once the folder that is to hold it exists. */
export function withFolder(path: string): string {
  Deno.mkdirSync(dirname(path), { recursive: true });
  return path;
}

/** All that lies at any depth of `root`, by its path from there, in a fixed order. No link is followed. */
export function* entriesUnder(
  root: string,
  skips?: (path: string) => boolean,
  folder = "",
): Generator<[path: string, info: Deno.FileInfo]> {
  for (const name of readdirSync(join(root, folder)).sort()) {
    const path = join(folder, name);
    if (skips?.(path)) continue;
    const info = Deno.lstatSync(join(root, path));
    yield [path, info];
    if (info.isDirectory) yield* entriesUnder(root, skips, path);
  }
}

/** The regular files among them, sorted. One whose name is not UTF-8 cannot be opened, and is left out. */
export function filesUnder(dir: string): string[] {
  const isMangled = (path: string) => path.includes("\uFFFD") && !existsSync(join(dir, path));
  return [...entriesUnder(dir, isMangled)].flatMap(([path, info]) => info.isFile ? path : [])
    .sort();
}

/** Empty if there is no such file. */
export function textIfAny(path?: string): string {
  return path && existsSync(path) ? Deno.readTextFileSync(path) : "";
}

/** The sections of an INI file whose names pass `keep`. */
export function iniSections(text: string, keep: (name: string) => boolean): string {
  return text.split(/^(?=[ \t]*\[)/m)
    .filter((section) => keep(/^\s*\[\s*(.*?)\s*\]/.exec(section)?.[1] ?? "")).join("");
}
