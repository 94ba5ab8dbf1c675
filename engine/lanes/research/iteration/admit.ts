// Why a candidate is not worth measuring, or must not be.

import type { PlanState } from "../../../journal/plan_state.ts";
import { diffOf, type Loop, noiseRule } from "../context.ts";
import { changeRefusal, hasFence } from "../../../host/judge/protect.ts";
import { isExact } from "../../../host/judge/rule/mod.ts";
import { carriedPaths } from "../../../host/workspace/tree/excludes.ts";
import { NO_CHANGE } from "../../../journal/loop_state.ts";

/** Asked before the candidate is applied. */
export async function notWorthMeasuring(loop: Loop, plan: PlanState): Promise<string | undefined> {
  const { run: { manifest, workspace }, state } = loop;
  const wide = plan.admitted.iter === 0;
  if (!manifest.judge) return;
  // With state outside Git, the same files need not be the same candidate.
  const filesSayAll = !manifest.world.snapshot_cmd && carriedPaths(manifest).length === 0;
  if (plan.tree === undefined || plan.tree === await workspace.treeOf()) {
    return wide || filesSayAll ? NO_CHANGE : undefined;
  }
  // Under noise, each new try of the same files would be one more chance to be lucky.
  const iter = state.rejected.get(plan.tree);
  if (iter === undefined || isExact(noiseRule(loop), state.noise)) return;
  return `the same files were already turned down in iteration ${iter}`;
}

/** A proposal checks its own changes. This catches those of a graph's other agent tasks. */
export async function touchedProtected(loop: Loop, plan: PlanState): Promise<string | undefined> {
  const { fence } = loop.rig;
  if (!hasFence(fence)) return;
  let before = loop.run.workspace.head();
  for (const { task_kind, tree } of plan.rows.values()) {
    if (tree === undefined) continue;
    if (task_kind === "agent" && tree !== before) {
      const diff = await (before === loop.run.workspace.head()
        ? diffOf(loop, tree)
        : loop.run.workspace.diff(before, tree));
      const refusal = await changeRefusal(loop.rig, { from: before, to: tree, paths: diff.paths });
      if (refusal) {
        return refusal;
      }
    }
    before = tree;
  }
}
