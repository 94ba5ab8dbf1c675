// Carried paths are in no commit, so a private tree gets them by copy, and gives back what changed.

import { join } from "node:path";
import type { Manifest } from "../../../pack/manifest/mod.ts";
import { entryAt, filesAt, vacate } from "../../../host/workspace/files.ts";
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
