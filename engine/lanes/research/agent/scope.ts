// The files of a proposal, for a harness that cannot look for them itself.

import { join } from "node:path";
import type { Scope } from "../../../host/agents/mod.ts";
import { type Fence, isFenced } from "../../../host/judge/protect.ts";
import { entryAt } from "../../../host/workspace/files.ts";
import type { Tree, Workspace } from "../../../host/workspace/mod.ts";
import { ENGINE_FILES } from "../../../host/workspace/tree/excludes.ts";

/** `from` is the commit or tree that `tree` holds. */
export function scopeOf(workspace: Workspace, fence: Fence, tree: Tree, from: string): Scope {
  const allows = (path: string) => !isFenced(fence, path) && !ENGINE_FILES.includes(path);
  const chosen = fence.edit.length > 0;
  return {
    chosen,
    allows,
    async files() {
      // Git is asked only when a glob or a folder makes it necessary.
      const named = fence.edit.map((path) => path.replace(/^\.?\//, ""));
      const areFiles = chosen && named.every((path) => entryAt(join(tree.dir, path))?.isFile());
      return (areFiles ? named : await workspace.filesOf(from)).filter(allows);
    },
  };
}
