import { readdirSync } from "node:fs";
import { dirname, join, relative } from "node:path";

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
