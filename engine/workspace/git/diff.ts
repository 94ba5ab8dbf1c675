import type { Diff } from "../types.ts";
import type { Plumbing } from "./plumbing.ts";

const MAX_PATCH_BYTES = 4 * 1024 * 1024;
const COLON = 58;

/** Paths, summary and patch between two trees, from one Git process. */
export async function diffTrees(plumbing: Plumbing, from: string, to: string): Promise<Diff> {
  if (from === to) return { patch: "", stat: "", paths: [] };
  const args = ["diff-tree", "-r", "-z", "--raw", "--shortstat", "--patch", from, to];
  const output = await plumbing.bytes(args);
  let at = 0;
  const field = (): string => {
    const start = at;
    at = output.indexOf(0, start) + 1;
    return output.toString("utf8", start, at - 1);
  };
  const paths: string[] = [];
  while (output[at] === COLON) {
    field();
    paths.push(field());
  }
  const stat = field().trim();
  return { paths, stat, patch: output.toString("utf8", at, at + MAX_PATCH_BYTES) };
}
