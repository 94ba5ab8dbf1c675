// Why a candidate is not worth measuring, or must not be.

import type { PlanState } from "../../../journal/plan_state.ts";
import { type Loop, noiseRule, parentTree } from "../context.ts";
import { changeRefusal, hasFence } from "../../../host/judge/protect.ts";
import { isExact } from "../../../host/judge/rule/mod.ts";
import { carriedPaths } from "../../../host/workspace/tree/excludes.ts";
import type { Manifest } from "../../../pack/manifest/mod.ts";
import { isBaseline, isKept, NO_CHANGE, type ResultRow } from "../../../journal/loop_state.ts";

/** Asked before the candidate is applied. */
export async function notWorthMeasuring(loop: Loop, plan: PlanState): Promise<string | undefined> {
  const { manifest } = loop.run;
  if (!manifest.judge) return;
  if (plan.tree === undefined || plan.tree === await parentTree(loop, plan.admitted)) {
    return plan.admitted.iter === 0 || filesSayAll(manifest) ? NO_CHANGE : undefined;
  }
  const twin = measuredTwin(loop, plan);
  return twin && repeatText(twin);
}

/** The row that has measured this candidate's files, if that stands for the candidate too. */
export function measuredTwin(loop: Loop, { tree = "" }: PlanState): ResultRow | undefined {
  const { run: { manifest }, state } = loop;
  if (!manifest.judge) return;
  const twin = state.segments.at(-1)!.measured.get(tree);
  // Under noise, each new try of the same files would be one more chance to be lucky.
  const counts = filesSayAll(manifest) ||
    twin?.commit === undefined && !isExact(noiseRule(loop), state.noise);
  return counts ? twin : undefined;
}

export function repeatText(twin: ResultRow): string {
  if (isBaseline(twin)) return "the same files as the baseline";
  const fate = isKept(twin) ? "kept" : "turned down";
  return `the same files were already ${fate} in iteration ${twin.iter}`;
}

/** With state outside Git, the same files need not be the same candidate. */
function filesSayAll(manifest: Manifest): boolean {
  return !manifest.world.snapshot_cmd && carriedPaths(manifest).length === 0;
}

/** A proposal checks its own changes. This catches those of a graph's other agent tasks. */
export async function touchedProtected(loop: Loop, plan: PlanState): Promise<string | undefined> {
  const { fence } = loop.rig;
  if (!hasFence(fence)) return;
  let before = await parentTree(loop, plan.admitted);
  for (const { task_kind, tree } of plan.rows.values()) {
    if (tree === undefined) continue;
    if (task_kind === "agent" && tree !== before) {
      const diff = await loop.run.workspace.diff(before, tree);
      const refusal = await changeRefusal(loop.rig, { from: before, to: tree, paths: diff.paths });
      if (refusal) {
        return refusal;
      }
    }
    before = tree;
  }
}
