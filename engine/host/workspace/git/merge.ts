// A three-way merge of flat trees, with no work tree. Git's own needs 2.40 to take a base.

import { join } from "node:path";
import { noAnswer } from "../../../base/git.ts";
import { parentFolders, temporaryDir } from "../files.ts";
import type { Merged } from "../types.ts";
import { type Entry, fromRaw } from "./objects.ts";
import type { Plumbing } from "./plumbing.ts";

/** `ours` with the change from `base` to `theirs`. */
export async function mergeTrees(
  plumbing: Plumbing,
  trees: [base: string, ours: string, theirs: string],
): Promise<Merged> {
  if (trees[0] === trees[1]) return { tree: trees[2], conflicts: [] };
  const lists = await Promise.all(trees.map((tree) => plumbing.list(tree)));
  const [base, ours, theirs] = lists.map((list) => new Map(list.map((it) => [it.path, it])));
  const same = (a?: Entry, b?: Entry) => a?.id === b?.id && a?.mode === b?.mode;
  const conflicts: string[] = [];
  for (const path of new Set([...base.keys(), ...theirs.keys()])) {
    const [was, mine, other] = [base.get(path), ours.get(path), theirs.get(path)];
    if (same(was, other) || same(mine, other)) continue;
    const entry = same(was, mine) ? other : await mergeFiles(plumbing, [mine, was, other]) ?? null;
    if (entry === null) conflicts.push(path);
    else if (entry) ours.set(path, entry);
    else ours.delete(path);
  }
  conflicts.push(...new Set(ours.keys().flatMap(parentFolders)).intersection(ours));
  if (conflicts.length > 0) return { conflicts: conflicts.map(fromRaw) };
  return { tree: plumbing.repository.objects.writeTree([...ours.values()]), conflicts };
}

async function mergeFiles(
  plumbing: Plumbing,
  sides: (Entry | undefined)[],
): Promise<Entry | undefined> {
  if (!sides.every((entry): entry is Entry => Boolean(entry?.mode.startsWith("100")))) return;
  const [mine, was, other] = sides;
  const mode = mine.mode === was.mode ? other.mode : mine.mode;
  if (mine.id === was.id || mine.id === other.id) return { ...other, mode };
  if (other.id === was.id) return { ...mine, mode };
  const blobs = await plumbing.readBlobs(sides.map(({ id }) => id), (blob) => blob);
  if (blobs.size < sides.length) return;
  using folder = temporaryDir("merge");
  for (const [id, blob] of blobs) Deno.writeFileSync(join(folder.path, id), blob);
  const files = sides.map(({ id }) => join(folder.path, id));
  const merged = await plumbing.bytes(["merge-file", "-p", ...files]).catch(noAnswer);
  return merged && { ...mine, mode, id: plumbing.repository.objects.write("blob", merged) };
}
