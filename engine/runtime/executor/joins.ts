// Whether a step whose dependencies have settled is taken, and whether its join, a required
// failure or a ceiling already hit lets it start.

import { fieldOf } from "../../../dsl/json.ts";
import { isAligned, type Task, UNCERTAIN, type When } from "../../../dsl/plan/mod.ts";
import { rowName, type Settlement, type StepRef } from "../../journal/events.ts";
import type { Row } from "../../journal/plan_state.ts";
import { blocked, type View } from "./steps.ts";
import { ancestorsOf, type Graph, isFree } from "./graph.ts";

/** The row that a step reads for the task `name`: of the same item or round, where there is one. */
export function rowSeenBy(view: View, task: Task, ref: StepRef, name: string): Row | undefined {
  const { graph, plan: { rows } } = view;
  if (ref.round !== undefined && graph.loops.get(name) === graph.loops.get(task.name)) {
    return rows.get(rowName({ ...ref, node: name }));
  }
  const paired = ref.key !== undefined && isAligned(task, graph.tasks.get(name)!);
  return (paired ? rows.get(rowName({ node: name, key: ref.key })) : undefined) ?? rows.get(name);
}

/** The settlement of a step that must not start, or nothing if it may. */
export function refusal(view: View, task: Task, ref: StepRef): Settlement | undefined {
  const seen = task.dependsOn.map((name) => rowSeenBy(view, task, ref, name)!);
  // A mapped task as a whole leaves its aligned dependencies to be judged item by item.
  const rows = seen.filter((row) =>
    !(row.keys && isAligned(task, view.graph.tasks.get(row.node)!))
  );

  const route = rows.find((row) => row.node === task.when?.task);
  const untaken = route && branchNotTaken(task, task.when!, route);
  if (untaken) return { status: "not_taken", note: untaken };
  if (task.join === "all") return joinAll(task, rows);
  if (task.join === "passed" && rows.length === seen.length) return joinPassed(rows);
}

function branchNotTaken(task: Task, when: When, route: Row): string | undefined {
  if (route.status === "not_taken") return `${route.task} was not taken`;
  if (route.status !== "pass") {
    return task.join === "all" ? undefined : `${route.task} did not pass`;
  }
  const answer = fieldOf(route.output, when.question);
  const labels = [fieldOf(answer, "labels") ?? fieldOf(answer, "label")].flat().map(String);
  const chosen = labels.some((it) => when.is.includes(it) || (when.anyOption && it !== UNCERTAIN));
  return chosen ? undefined : `${route.task}.${when.question} is ${labels.join(", ")}`;
}

function joinAll(task: Task, rows: Row[]): Settlement | undefined {
  const untaken = rows.find((row) =>
    row.status === "not_taken" && !task.optional.includes(row.node)
  );
  if (untaken) return { status: "not_taken", note: `${untaken.task} was not taken` };
  const unmet = rows.find((row) => row.status !== "pass" && row.status !== "not_taken");
  return unmet && blocked("dependency_did_not_pass", unmet.task);
}

function joinPassed(rows: Row[]): Settlement | undefined {
  if (rows.some((row) => row.status === "pass" || (row.keys && fieldOf(row.output, "passed")))) {
    return;
  }
  return rows.every((row) => row.status === "not_taken")
    ? { status: "not_taken", note: "no dependency was taken" }
    : blocked("dependency_did_not_pass");
}

export function halted(view: View, task: Task): Settlement | undefined {
  const { plan: { ceiling, rows }, plan, inLoop } = view;
  if (task.kind === "report") return;
  if (ceiling && !inLoop && !(ceiling === "budget_ceiling" && isFree(task))) {
    return blocked(ceiling);
  }
  const failure = inLoop ? plan.failure?.task : plan.halt;
  if (failure === undefined || task.stage === "epilogue") return;
  const someItemsFailed = rows.get(failure)!.keys !== undefined;
  if (someItemsFailed && alignedChain(view.graph, failure).has(task.name)) return;
  return blocked("required_task_failed", failure);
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
