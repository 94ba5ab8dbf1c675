// Commits as patches, so that a rerun can replay them in another workspace.

import { join } from "node:path";
import { UserError } from "../../../../dsl/errors.ts";
import { remove } from "../files.ts";
import type { Commits } from "./commits.ts";
import type { Plumbing } from "./plumbing.ts";
import { GitError } from "../../../base/git.ts";

/** Each commit's change from its parent, from two Git processes in all. */
export async function exportPatches(
  plumbing: Plumbing,
  commits: Commits,
  ids: string[],
): Promise<Uint8Array[]> {
  if (ids.length === 0) return [];
  const stdin = ids.map((id) => `${id}^\n`).join("");
  const parents = (await plumbing.text(["cat-file", "--batch-check=%(objectname)"], { stdin }))
    .split("\n");
  const pairs: string[] = [];
  for (const [index, id] of ids.entries()) {
    pairs.push(`${await commits.treeOf(parents[index])} ${await commits.treeOf(id)}\n`);
  }
  const args = ["diff-tree", "--stdin", "-r", "--patch", "--binary", "--full-index"];
  const output = await plumbing.bytes(args, { stdin: pairs.join("") });
  // Git echoes each pair before its patch, and no line of a patch looks like one.
  let end = 0;
  return pairs.map((pair, index) => {
    const start = end + pair.length;
    end = index + 1 < pairs.length
      ? output.indexOf(`\n${pairs[index + 1]}`, start - 1) + 1
      : output.length;
    return output.subarray(start, end);
  });
}

/** The tree that results from applying `patch` to `tree`. */
export async function patchedTree(
  plumbing: Plumbing,
  tree: string,
  patch: Uint8Array,
  name: string,
): Promise<string> {
  const index = join(plumbing.gitDir, "patch-index");
  remove(index);
  await plumbing.bytes(["read-tree", tree], { index });
  try {
    await plumbing.bytes(["apply", "--cached", "--whitespace=nowarn"], { index, stdin: patch });
  } catch (error) {
    throw error instanceof GitError
      ? new UserError(`cannot replay the commit "${name}": ${error.said}`)
      : error;
  }
  return plumbing.text(["write-tree"], { index });
}
