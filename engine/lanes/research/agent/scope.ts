// The files of a proposal, and the regions in them that it may change.

import { join } from "node:path";
import { clip } from "../../../base/text/format.ts";
import type { Scope } from "../../../host/agents/mod.ts";
import { type Fence, isFenced } from "../../../host/judge/protect.ts";
import { entryAt, remove } from "../../../host/workspace/files.ts";
import type { Tree, Workspace } from "../../../host/workspace/mod.ts";
import { ENGINE_FILES } from "../../../host/workspace/tree/excludes.ts";
import { BLOCK_MARKS, hasRegions, staysInRegions } from "../../../pack/evolve_blocks.ts";
import type { Loop } from "../context.ts";

/** For a harness that cannot look for itself. `from` is the commit or tree that `tree` holds. */
export function editScope(workspace: Workspace, fence: Fence, tree: Tree, from: string): Scope {
  const allows = (path: string) => !isFenced(fence, path) && !ENGINE_FILES.includes(path);
  const chosen = fence.edit.length > 0;
  return {
    chosen,
    allows,
    added: [],
    async files() {
      // Git is asked only when a glob or a folder makes it necessary.
      const named = fence.edit.map((path) => path.replace(/^\.?\//, ""));
      const areFiles = chosen && named.every((path) => entryAt(join(tree.dir, path))?.isFile);
      return (areFiles ? named : await workspace.filesOf(from)).filter(allows);
    },
  };
}

/** Those of a reply's new files that the snapshot `files` lacks. No discard would remove them. */
export async function removeIgnored(
  { run: { workspace } }: Loop,
  tree: Tree,
  files: string,
  added: string[],
): Promise<string[]> {
  const recorded = new Set(added.length > 0 ? await workspace.filesOf(files) : []);
  const ignored = added.filter((path) => !recorded.has(path));
  for (const path of ignored) remove(join(tree.dir, path));
  return ignored;
}

/** Why a change to the `edit` files is refused, if it strays from their marked regions. */
export async function regionRefusal(
  { run: { agent, workspace }, rig: { fence } }: Loop,
  { from, to, paths }: { from: string; to: string; paths: string[] },
): Promise<string | undefined> {
  // The api harness has refused such a reply already.
  if (agent.toolless || fence.edit.length === 0) return;
  for (const path of paths) {
    const before = await workspace.textOf(from, path);
    if (!hasRegions(before) || staysInRegions(before, await workspace.textOf(to, path))) continue;
    return `changed ${clip(path, 200)} outside ${BLOCK_MARKS}`;
  }
}
