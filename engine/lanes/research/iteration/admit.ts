// Why a candidate is not worth measuring, or must not be.

import type { PlanState } from "../../../journal/plan_state.ts";
import { diffOf, type Loop } from "../context.ts";
import { protectRefusal } from "../../../host/judge/protect.ts";

export const NO_CHANGE = "changed nothing";

/** Asked before the candidate is applied. */
export async function notWorthMeasuring(loop: Loop, plan: PlanState): Promise<string | undefined> {
  const { manifest: { judge, world }, workspace } = loop.run;
  const wide = plan.admitted.iter === 0;
  if (!wide && !judge?.noise) return;
  if (plan.tree === undefined || plan.tree === await workspace.treeOf()) {
    // With state outside Git, the same files need not be the same candidate.
    return wide || !world.snapshot_cmd ? NO_CHANGE : undefined;
  }
  const iter = judge!.noise && loop.state.rejected.get(plan.tree);
  if (iter !== undefined) return `the same files were already turned down in iteration ${iter}`;
}

/** A proposal checks its own changes. This catches those of a graph's other agent tasks. */
export async function touchedProtected(loop: Loop, plan: PlanState): Promise<string | undefined> {
  const globs = loop.run.manifest.judge?.protect ?? [];
  if (globs.length === 0) return;
  let before = loop.run.workspace.head();
  for (const { task_kind, tree } of plan.rows.values()) {
    if (tree === undefined) continue;
    if (task_kind === "agent" && tree !== before) {
      const diff = await (before === loop.run.workspace.head()
        ? diffOf(loop, tree)
        : loop.run.workspace.diff(before, tree));
      const refusal = protectRefusal(globs, diff.paths);
      if (refusal) {
        return refusal;
      }
    }
    before = tree;
  }
}
