// Carried paths are in no commit, so a private tree gets them by copy, and gives back what changed.

import { readdirSync } from "node:fs";
import { join } from "node:path";
import type { Manifest } from "../../../pack/manifest/mod.ts";
import { entryAt, parentFolders, vacate } from "../../../host/workspace/files.ts";
import { carriedPaths } from "../../../host/workspace/tree/excludes.ts";

/** Copies them from `home` to `away`, and returns the function that brings changed ones back. */
export function carryOver(manifest: Manifest, home: string, away: string): () => void {
  const carried = carriedPaths(manifest);
  const stampOf = (path: string) => {
    const { size, mtime } = entryAt(join(away, path))!;
    return `${size} ${mtime.getTime()}`;
  };
  const lent = new Map<string, string>();
  for (const path of carried.flatMap((path) => filesAt(home, path))) {
    if (!entryAt(join(away, path))) Deno.copyFileSync(join(home, path), vacate(away, path));
    lent.set(path, stampOf(path));
  }
  return () => {
    for (const path of carried.flatMap((path) => filesAt(away, path))) {
      if (lent.get(path) !== stampOf(path)) Deno.copyFileSync(join(away, path), vacate(home, path));
    }
  };
}

/** Regular files only, and never through a link: a turn could point one anywhere. */
function filesAt(root: string, path: string): string[] {
  const walk = (path: string): string[] => {
    const entry = entryAt(join(root, path));
    if (!entry?.isDirectory) return entry?.isFile ? [path] : [];
    return readdirSync(join(root, path)).flatMap((name) => walk(join(path, name)));
  };
  const reachable = parentFolders(path).every((parent) => entryAt(join(root, parent))?.isDirectory);
  return reachable ? walk(path) : [];
}
