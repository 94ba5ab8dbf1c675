// A loop that takes up where an earlier run on its controller left off. What that run kept is the
// only candidate of round 0, so it is judged anew, and the gain still counts from the first baseline.

import { existsSync, renameSync } from "node:fs";
import { join } from "node:path";
import { messageOf, UserError } from "../../../dsl/errors.ts";
import { isOperation } from "../../../dsl/plan/queries.ts";
import { remove, temporaryDir } from "../../host/workspace/files.ts";
import { isKept } from "../../journal/loop_state.ts";
import { ARCHIVE_DIR } from "../../journal/mod.ts";
import { Refused } from "../../runtime/evidence/client.ts";
import { fetchResult, fetchRun } from "../../runtime/evidence/fetch.ts";
import type { Run } from "../../runtime/run/mod.ts";
import type { Loop } from "./context.ts";

/** Its journal joins the archive, from which the agent learns what has been tried. */
export async function archiveEarlierRun({ stateDir, env }: Run, url: string): Promise<void> {
  const [draft, dir] = [join(stateDir, "fetching"), join(stateDir, ARCHIVE_DIR, "continued")];
  if (existsSync(dir)) return;
  const fetched = await unlessAbsent(fetchRun(url, draft, env, ["run-session"]).then(() => true));
  if (!fetched) return remove(draft);
  Deno.mkdirSync(join(dir, ".."), { recursive: true });
  renameSync(draft, dir);
}

/** The workspace's files with what it kept. Nothing if it kept nothing, or once that is judged. */
export async function carriedTree(loop: Loop, url: string): Promise<string | undefined> {
  const { run, run: { workspace }, state, graphs } = loop;
  if (state.wideDone || state.rows.some(isKept)) return;
  using scratch = temporaryDir();
  const result = await unlessAbsent(fetchResult(url, scratch.path, run));
  if (!result?.range.commits) return;
  if (!graphs.iteration.order.some((task) => isOperation(task, "propose"))) {
    throw new UserError("only a loop whose graph has a propose task can be continued");
  }
  const { plumbing, range: { base, head } } = result;
  const patch = await plumbing.bytes(["diff-tree", "-p", "--binary", base, head]);
  return await workspace.patchedTree(patch, "what the earlier run kept").catch((error) => {
    throw error instanceof UserError
      ? new UserError(`the repository has changed since the earlier run: ${messageOf(error)}`)
      : error;
  });
}

/** A run that kept nothing has no result, and retention takes an old journal. */
function unlessAbsent<T>(fetching: Promise<T>): Promise<T | undefined> {
  return fetching.catch((error) => {
    if (error.cause instanceof Refused && [404, 410].includes(error.cause.status)) return undefined;
    throw error;
  });
}
