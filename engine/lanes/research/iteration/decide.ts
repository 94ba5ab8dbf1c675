// The `decide` operation: whether the candidate beats the best. It commits nothing, because another
// candidate of the same iteration may do better still.

import type { Json } from "../../../../dsl/json.ts";
import type { EngineTask } from "../../../../dsl/plan/types.ts";
import { type Reading, toReading } from "../../../host/judge/reading.ts";
import type { PlanState } from "../../../journal/plan_state.ts";
import type { Job, Outcome } from "../../../runtime/executor/mod.ts";
import { passed } from "../../../runtime/tasks/mod.ts";
import { type Loop, parentTree } from "../context.ts";
import { scoreSource } from "../graphs.ts";
import { runTrial, type Subject } from "./trial.ts";
import type { Verdict } from "./verdict.ts";

/** Takes one more reading, where the candidate has the files `tree` and its score from `source`. */
export type Remeasure = (subject: Subject, tree: string, source: string) => Promise<Reading>;

export async function decide(
  loop: Loop,
  task: EngineTask,
  job: Job,
  remeasure: Remeasure,
): Promise<Outcome> {
  const { judge } = loop.run.manifest;
  const source = scoreSource(loop.graphs.iteration, task);
  const tree = treeAt(job.plan, source) ?? await parentTree(loop, job.id);
  if (!judge) return decided({ keep: true, tree });

  const { output } = job.plan.rows.get(task.source!)!;
  const reading = toReading(output, judge.objective, { validByDefault: true });
  if (!reading.valid) return decided({ keep: false, tree, reading, reason: reading.note });
  const again = (subject: Subject) => remeasure(subject, tree, source!);
  return decided({ ...await runTrial(loop, job.id, reading, again), tree });
}

function decided(verdict: Verdict): Outcome {
  return { ...passed(verdict as unknown as Json), note: verdict.keep ? "better" : "not better" };
}

/** The files when `task` had run. What later tasks change was not measured, so it is not kept. */
function treeAt({ rows }: PlanState, task?: string): string | undefined {
  let tree: string | undefined;
  for (const row of rows.values()) {
    tree = row.tree ?? tree;
    if (row.task === task) break;
  }
  return tree;
}
