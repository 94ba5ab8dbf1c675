// Takes a workspace back to where an earlier run began, so that the run can be repeated.

import { join } from "node:path";
import { entryAt } from "../files.ts";
import type { Plumbing } from "../git/plumbing.ts";
import { noAnswer } from "../../../base/git.ts";
import type { Rewind, Workspace } from "../types.ts";
import { copyInjects, type InjectedFile } from "./injects.ts";

interface Options extends Rewind {
  plumbing: Plumbing;
  /** The commit at which setup ended. The user's own checkout has no such fixed point. */
  setupBase?: string;
  injects: InjectedFile[];
}

/** Leaves today's injects in the files, for the caller to commit. */
export async function rewind(workspace: Workspace, options: Options): Promise<void> {
  const { to, keepAs, plumbing, setupBase, injects } = options;
  // A commit from before --fresh would take back what [repo] has gained since.
  const isOurs = await workspace.hasCommit(to) &&
    (!setupBase ||
      await plumbing.text(["merge-base", setupBase, to]).catch(noAnswer) === setupBase);
  const base = isOurs ? to : setupBase ?? workspace.head();
  if (base === workspace.head()) return;
  await workspace.keepRef(keepAs, workspace.head());
  await workspace.restore(base);
  copyInjects(workspace.dir, injects.filter(({ to }) => !entryAt(join(workspace.dir, to))));
}
