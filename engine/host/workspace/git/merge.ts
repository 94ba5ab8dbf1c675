// A three-way merge of flat trees, with no work tree. Git's own needs 2.40 to take a base.

import { join } from "node:path";
import { noAnswer } from "../../../base/git.ts";
import { parentFolders, temporaryDir } from "../files.ts";
import type { Entry } from "./objects.ts";
import type { Plumbing } from "./plumbing.ts";

/** `ours` with the change from `base` to `theirs`. Nothing if the two conflict. */
export async function mergeTrees(
  plumbing: Plumbing,
  trees: [base: string, ours: string, theirs: string],
): Promise<string | undefined> {
  const lists = await Promise.all(trees.map((tree) => plumbing.list(tree)));
  const [base, ours, theirs] = lists.map((list) => new Map(list.map((it) => [it.path, it])));
  const same = (a?: Entry, b?: Entry) => a?.id === b?.id && a?.mode === b?.mode;
  for (const path of new Set([...base.keys(), ...theirs.keys()])) {
    const [was, mine, other] = [base.get(path), ours.get(path), theirs.get(path)];
    if (same(was, other) || same(mine, other)) continue;
    const entry = same(was, mine) ? other : await mergeFiles(plumbing, [mine, was, other]) ?? null;
    if (entry === null) return;
    if (entry) ours.set(path, entry);
    else ours.delete(path);
  }
  const folders = new Set(ours.keys().flatMap(parentFolders));
  if (ours.keys().some((path) => folders.has(path))) return;
  return plumbing.repository.objects.writeTree([...ours.values()]);
}

async function mergeFiles(
  plumbing: Plumbing,
  sides: (Entry | undefined)[],
): Promise<Entry | undefined> {
  if (!sides.every((entry) => entry?.mode.startsWith("100"))) return;
  using folder = temporaryDir("merge");
  const files = await Promise.all(sides.map(async (entry, index) => {
    const file = join(folder.path, String(index));
    Deno.writeFileSync(file, await plumbing.bytes(["cat-file", "blob", entry!.id]));
    return file;
  }));
  const merged = await plumbing.bytes(["merge-file", "-p", ...files]).catch(noAnswer);
  return merged && { ...sides[0]!, id: plumbing.repository.objects.write("blob", merged) };
}
