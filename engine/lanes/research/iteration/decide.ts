// The `decide` operation: whether the candidate beats the best. It commits nothing, because another
// candidate of the same iteration may do better still.

import type { Json } from "../../../../dsl/json.ts";
import { isOperation } from "../../../../dsl/plan/queries.ts";
import type { EngineTask } from "../../../../dsl/plan/types.ts";
import type { Job, Outcome } from "../../../runtime/executor/mod.ts";
import type { PlanState } from "../../../journal/plan_state.ts";
import { passed, timedOut } from "../../../runtime/tasks/mod.ts";
import type { Loop } from "../context.ts";
import { beats } from "../../../journal/keep_rule.ts";
import { type Reading, readingOf } from "../../../host/judge/reading.ts";
import type { Verdict } from "./verdict.ts";

const SAME_FILES = "no file in Git changed, so the gain is noise or lies outside the commit";

/** Measures the candidate or the best once more. Nothing means that time ran out. */
export type Remeasure = (tree: string | undefined, source: string) => Promise<Reading | undefined>;

export async function decide(
  loop: Loop,
  task: EngineTask,
  job: Job,
  remeasure: Remeasure,
): Promise<Outcome> {
  const { manifest: { judge, world }, workspace } = loop.run;
  const source = scoreSource(loop, task);
  const tree = treeAt(job.plan, source) ?? await workspace.treeOf();
  if (!judge) return decided({ keep: true, tree });

  const { output } = job.plan.rows.get(task.source!)!;
  const reading = readingOf(output, judge.objective, { validByDefault: true });
  if (!reading.valid) return decided({ keep: false, tree, reading, reason: reading.note });
  if (judge.noise) {
    const { runTrial } = await import("./trial.ts");
    const again = (side: string) => remeasure(side === "best" ? undefined : tree, source!);
    const verdict = await runTrial(loop, job.id, reading, again);
    return verdict ? decided({ ...verdict, tree }) : timedOut(job);
  }
  const best = loop.state.best!;
  const keep = reading.solved || beats(judge, reading, best);
  if (!keep) return decided({ keep, tree, reading, reason: `no better than ${best.score}` });
  const suspect = !world.snapshot_cmd && best.score !== null && tree === await workspace.treeOf();
  return decided({ keep, tree, reading, reason: suspect ? SAME_FILES : undefined });
}

function decided(verdict: Verdict): Outcome {
  return { ...passed(verdict as unknown as Json), note: verdict.keep ? "better" : "not better" };
}

/** The task whose command gives the score. */
function scoreSource({ graphs }: Loop, { source }: EngineTask): string | undefined {
  const measurement = source === undefined ? undefined : graphs.iteration.tasks.get(source);
  return isOperation(measurement, "grade") ? measurement.source : source;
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
