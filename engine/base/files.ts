// Parts of files, and the folders that hold them.

import { Buffer } from "node:buffer";
import { readdirSync } from "node:fs";
import { dirname, join, relative } from "node:path";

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

/** The regular files at any depth of `dir`, relative to it and sorted. */
export function filesUnder(dir: string): string[] {
  return readdirSync(dir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => relative(dir, join(parentPath, name))).sort();
}
