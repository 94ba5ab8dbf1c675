// One more reading for the noise rule. It runs the part of the graph that leads to the score again,
// on the candidate's files or the best's. Turns and routes are not repeated: their rows stand in.

import { isOperation } from "../../../../dsl/plan/queries.ts";
import { ancestorsOf } from "../../../runtime/executor/graph.ts";
import {
  buildGraph,
  executePlan,
  isPaid,
  type Job,
  type Runner,
} from "../../../runtime/executor/mod.ts";
import { Journal } from "../../../journal/log.ts";
import { passed } from "../../../runtime/tasks/mod.ts";
import type { Loop } from "../context.ts";
import { invalid, type Reading, readingOf } from "../../../host/judge/reading.ts";

/** `tree` is the candidate's, or undefined for the best. Nothing means that time ran out. */
export async function remeasure(
  loop: Loop,
  decision: Job,
  { tree, source, perform }: { tree?: string; source: string; perform: Runner["attempt"] },
): Promise<Reading | undefined> {
  const { run: { manifest, workspace }, graphs: { iteration: whole }, world } = loop;
  const needed = ancestorsOf(whole, [whole.tasks.get(source)!]).add(source);
  const tasks = whole.plan.tasks.filter(({ name }) => needed.has(name));
  const proposals = tasks.filter((task) => isOperation(task, "propose"));
  const beforeProposal = ancestorsOf(whole, proposals);
  const files = tree ?? await workspace.treeOf();

  const moved = await world.lend(`trial of ${tree ?? "the best"}`, files);
  // restore_cmd has brought the best's world back, and applying it on top would do that twice.
  const applied = !moved || (!tree && manifest.world.restore_cmd !== undefined);
  const runner: Runner = {
    attempt(job) {
      const { task } = job;
      if (applied && isOperation(task, "apply")) return Promise.resolve(passed({}));
      if (!isPaid(task) && task.kind !== "route" && !beforeProposal.has(task.name)) {
        return perform(job);
      }
      const row = decision.plan.rows.get(job.id.task);
      const { status, note, output } = row ?? passed({});
      const settled = status === "transport" ? "fail" : status;
      return Promise.resolve({ status: settled, note, output, files: row?.files, tree: files });
    },
  };
  const granted = tasks.filter(({ name }) => !whole.unrunnable.has(name)).map(({ needs }) => needs);
  const { iter, candidate } = decision.id;
  const plan = await executePlan(buildGraph({ ...whole.plan, tasks }, new Set(granted)), {
    journal: new Journal(),
    runner,
    id: { iter, candidate },
    inLoop: true,
    deadline: decision.deadline,
    signal: decision.signal,
  });
  decision.signal.throwIfAborted();
  if (plan.ceiling) return;
  const { status, note, output } = plan.rows.get(plan.failure?.task ?? source)!;
  if (status === "pass") {
    return readingOf(output, manifest.judge!.objective, { validByDefault: true });
  }
  world.distrust();
  return invalid(note);
}
