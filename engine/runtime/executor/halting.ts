// What a required failure, or a ceiling already hit, does to the tasks that are left.

import { isAligned, type Task } from "../../../dsl/plan/mod.ts";
import type { Settlement } from "../../journal/events.ts";
import { ancestorsOf, type Graph } from "./graph.ts";
import { blocked, type View } from "./steps.ts";

export function halted(view: View, task: Task): Settlement | undefined {
  const { failure, ceiling, rows } = view.plan;
  if (task.kind === "report") return;
  if (ceiling && !view.inLoop) return blocked(ceiling);
  if (!failure || task.stage === "epilogue") return;
  const someItemsFailed = rows.get(failure.task)!.keys !== undefined;
  if (someItemsFailed && alignedChain(view.graph, failure.task).has(task.name)) return;
  return blocked("required_task_failed", failure.task);
}

/** The tasks that carry a mapped task's other items on, with everything they need. */
function alignedChain(graph: Graph, name: string): Set<string> {
  const origin = graph.tasks.get(name)!;
  const chain = new Map([[name, origin]]);
  for (const task of graph.order) {
    if (isAligned(task, origin) && task.dependsOn.some((dependency) => chain.has(dependency))) {
      chain.set(task.name, task);
    }
  }
  return ancestorsOf(graph, [...chain.values()]).union(chain);
}
