// Removing untracked files, whatever ignore rules a task has added.

import { basename, dirname, join } from "node:path";
import { entryAt, remove } from "../files.ts";
import { fromRaw } from "../git/objects.ts";
import type { Plumbing } from "../git/plumbing.ts";
import { patternFor } from "./excludes.ts";

/** Tools that make a folder ignore itself also leave one of these in it. */
const CACHE_MARKS = ["CACHEDIR.TAG", "pyvenv.cfg"];

/** What a discard leaves alone. */
export interface Sparing {
  spared: string[];
  /** A folder with tracked files is no cache, whatever mark it has. */
  tracks(folder: string): boolean;
}

/** Untracked paths, with every `.gitignore` shown even if it ignores itself. */
export async function listUntracked(
  plumbing: Plumbing,
  spared: string[],
  flags: string[] = [],
): Promise<string[]> {
  const args = ["ls-files", "-z", "--others", "--exclude-standard", "-x", "!.gitignore"];
  const patterns = spared.flatMap((path) => ["-x", patternFor(path)]);
  return (await plumbing.fields([...args, ...patterns, ...flags])).map(fromRaw);
}

/** Spares `spared`, and what the tracked `.gitignore` files and the engine's excludes ignore. */
export async function removeUntracked(plumbing: Plumbing, sparing: Sparing): Promise<void> {
  const { spared } = sparing;
  await removePlantedRules(plumbing, sparing);
  await plumbing.bytes(["clean", "-ffdq", ...spared.flatMap((path) => ["-e", patternFor(path)])]);
}

/** The same within `folders`, but for the files in `wanted`. Returns what it removed. */
export async function removeUntrackedIn(
  plumbing: Plumbing,
  folders: string[],
  { spared, tracks, wanted }: Sparing & { wanted: Set<string> },
): Promise<string[]> {
  const within = ["--", ...folders.map((folder) => `:(literal)${folder}`)];
  await removePlantedRules(plumbing, { spared, tracks }, within);
  const added = (await listUntracked(plumbing, spared, within))
    .filter((path) => !wanted.has(path) && !isRuleOfCache(plumbing, tracks, path));
  for (const path of added) remove(join(plumbing.workTree, path));
  return added;
}

async function removePlantedRules(
  plumbing: Plumbing,
  { spared, tracks }: Sparing,
  within: string[] = [],
): Promise<void> {
  // A new .gitignore could hide files from the clean, and further ones of its kind.
  const removed = new Set<string>();
  while (true) {
    const planted = (await listUntracked(plumbing, spared, within))
      .filter((path) => basename(path) === ".gitignore" && !isRuleOfCache(plumbing, tracks, path))
      .map((path) => join(plumbing.workTree, path))
      .filter((path) => !removed.has(path));
    if (planted.length === 0) break;
    for (const path of planted) {
      remove(path);
      removed.add(path);
    }
  }
}

/** Whether `path` is the `.gitignore` by which a cache or a virtualenv ignores itself. */
function isRuleOfCache({ workTree }: Plumbing, tracks: Sparing["tracks"], path: string): boolean {
  const folder = dirname(path);
  return basename(path) === ".gitignore" && folder !== "." &&
    CACHE_MARKS.some((mark) => entryAt(join(workTree, folder, mark))) && !tracks(folder);
}
