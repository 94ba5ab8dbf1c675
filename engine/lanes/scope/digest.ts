// The digest that an approval is bound to.

import { createHash } from "node:crypto";
import { lstatSync, readdirSync, readlinkSync, type Stats } from "node:fs";
import { join, relative } from "node:path";
import { loadManifest } from "../../pack/manifest/mod.ts";
import { digestOfFile, isWithin } from "../../host/workspace/files.ts";
import { expandInjects, isSideDir } from "../../host/workspace/mod.ts";

export const SCOPE_FILE = "SCOPE.md";
export const PICTURE_FILE = "WORKFLOW.png";
export const REJECTION_FILE = "REJECTED.md";

/** What scoping and running leave at the top of a pack. */
const NOT_OF_THE_PACK = [
  SCOPE_FILE,
  PICTURE_FILE,
  REJECTION_FILE,
  "STEER.md",
  "state",
  "workspace",
];

/** Everything in a pack but its folders, by relative path, in a fixed order. Links are not followed. */
export function* packEntries(
  dir: string,
  without?: string,
  under = "",
): Generator<[string, Stats]> {
  for (const name of readdirSync(join(dir, under)).sort()) {
    const path = join(under, name);
    if (
      name === ".git" || isSideDir(name) || NOT_OF_THE_PACK.includes(path) ||
      join(dir, path) === without
    ) continue;
    const info = lstatSync(join(dir, path));
    if (info.isDirectory()) yield* packEntries(dir, without, path);
    else yield [path, info];
  }
}

/** Covers every file's name, content and run bit, and is the same wherever the pack lies. */
export async function packDigest(dir: string): Promise<string> {
  const manifest = await loadManifest(join(dir, "crucible.toml"));
  const hash = createHash("sha256");
  const add = (...fields: unknown[]) => hash.update(`${JSON.stringify(fields)}\n`);
  const packs = [manifest, ...manifest.components.map((component) => component.manifest)];
  for (const { packDir, workspaceDir } of packs) {
    for (const [name, info] of packEntries(packDir, workspaceDir)) {
      const path = join(packDir, name);
      const shown = relative(manifest.packDir, path);
      if (info.isFile()) add(shown, digestOfFile(path), Boolean(info.mode & 0o100));
      else if (info.isSymbolicLink()) add(shown, "link", readlinkSync(path));
    }
  }
  for (const { from, to } of expandInjects(manifest)) {
    if (!isWithin(manifest.packDir, Deno.realPathSync(from))) add("inject", to, digestOfFile(from));
  }
  return `v1:${hash.digest("hex")}`;
}
