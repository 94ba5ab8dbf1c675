// A three-way merge of flat trees, with no work tree. Git's own needs 2.40 to take a base.

import { Buffer } from "node:buffer";
import { join } from "node:path";
import { noAnswer } from "../../../base/git.ts";
import { parentFolders, temporaryDir } from "../files.ts";
import type { Merged } from "../types.ts";
import { type Entry, fromRaw, isRegular } from "./objects.ts";
import type { Plumbing } from "./plumbing.ts";

/** A side that is missing has no such file. */
export type Edit = { from?: Entry; to?: Entry };

/** `ours` with the change from `base` to `theirs`. */
export async function mergeTrees(
  plumbing: Plumbing,
  trees: [base: string, ours: string, theirs: string],
): Promise<Merged> {
  if (trees[0] === trees[1]) return { tree: trees[2], conflicts: [] };
  const lists = await Promise.all(trees.map((tree) => plumbing.list(tree)));
  const [base, ours, theirs] = lists.map((list) => new Map(list.map((it) => [it.path, it])));
  const { objects } = plumbing.repository;
  const conflicts: string[] = [];
  for (const path of new Set([...base.keys(), ...theirs.keys()])) {
    const edit = { from: base.get(path), to: theirs.get(path) };
    // As in Git, a file that both sides added was empty before.
    if (ours.has(path)) edit.from ??= { ...edit.to!, id: objects.write("blob", new Uint8Array()) };
    const merged = await mergeFile(ours.get(path), edit, (...sides) => mergeText(plumbing, sides));
    if (!merged) conflicts.push(path);
    else if (merged.to) ours.set(path, merged.to);
    else ours.delete(path);
  }
  conflicts.push(...clashesIn(ours));
  if (conflicts.length > 0) return { conflicts: conflicts.map(fromRaw) };
  return { tree: objects.writeTree([...ours.values()]), conflicts };
}

/** What an edit does to a file that is now `ours`. Nothing on a conflict. */
export async function mergeFile(
  ours: Entry | undefined,
  { from, to }: Edit,
  mergeContents: (ours: Entry, from: Entry, to: Entry) => Promise<string | undefined>,
): Promise<Edit | undefined> {
  if (isSame(from, to)) return { from: ours, to: ours };
  if (isSame(ours, from) || isSame(ours, to)) return { from: ours, to };
  if (!ours || !from || !to || ![ours, from, to].every(isRegular)) return;
  const mode = to.mode === from.mode ? ours.mode : to.mode;
  const becomes = (id?: string) => id ? { from: ours, to: { ...ours, mode, id } } : undefined;
  if (ours.id === from.id || ours.id === to.id) return becomes(to.id);
  return becomes(to.id === from.id ? ours.id : await mergeContents(ours, from, to));
}

/** The paths that would be both a file and a folder. */
export function clashesIn(files: Map<string, Entry>): string[] {
  return [...new Set(files.keys().flatMap(parentFolders))].filter((folder) => files.has(folder));
}

export function isSame(a?: Entry, b?: Entry): boolean {
  return a?.id === b?.id && a?.mode === b?.mode;
}

async function mergeText(plumbing: Plumbing, sides: Entry[]): Promise<string | undefined> {
  const stdin = Buffer.from(sides[0].path, "latin1");
  const [, , driver] = await plumbing.fields(["check-attr", "-z", "--stdin", "merge"], { stdin });
  if (driver === "unset" || driver === "binary") return;
  using folder = temporaryDir("merge");
  const ids = sides.map(({ id }) => id);
  const blobs = await plumbing.readBlobs(ids, (blob) => blob);
  for (const [id, blob] of blobs) Deno.writeFileSync(join(folder.path, id), blob);
  const files = ids.map((id) => join(folder.path, id));
  const flags = driver === "union" ? ["--union"] : [];
  const merged = await plumbing.bytes(["merge-file", "-p", ...flags, ...files]).catch(noAnswer);
  return merged && plumbing.repository.objects.write("blob", merged);
}
