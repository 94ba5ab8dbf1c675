// What each type of workflow may and must hold.

import type { Graph } from "../graph.ts";
import { isGate, isOperation } from "../queries.ts";
import { quote, refuse, RuleError } from "../rule_error.ts";
import type { EngineOp, Task, Workflow } from "../types.ts";
import { unknownTask } from "./forms.ts";

export const NEEDS_DECIDE = "an autoresearch workflow's result must be a decide task";

export function checkLane({ type, tasks, result, historyRecord }: Workflow, graph: Graph): void {
  const resultTask = named(graph, "result", result);
  named(graph, "history_record", historyRecord);
  if (resultTask?.stage === "epilogue") {
    fail(
      "result",
      `result must be in the main graph, and ${quote(resultTask.name)} is an epilogue`,
    );
  }
  if (type === "playbook") {
    const task = tasks.find((task) => task.kind === "engine");
    if (task) refuse(task, "kind", `a playbook cannot hold the loop operation ${task.op}`);
    return;
  }
  const playbookOnly = (keyword: string) => `${keyword} is for playbooks only; this is ${type}`;
  if (historyRecord !== undefined) fail("history_record", playbookOnly("history_record"));
  for (const task of tasks) {
    if (task.revise) refuse(task, "revise", playbookOnly("revise"));
    if (task.loop) refuse(task, "loop", playbookOnly("loop()"));
    if (task.merge) refuse(task, "merge", playbookOnly("merge"));
    if (type === "autoresearch" && isGate(task)) refuse(task, "decider", playbookOnly("human()"));
    if (type === "autoresearch" && task.kind === "call") {
      refuse(task, "name", playbookOnly("call()"));
    }
    if (task.history !== undefined) refuse(task, "history", playbookOnly("history"));
  }
  if (type === "autoresearch") checkLoopShape(graph, resultTask);
}

function checkLoopShape(graph: Graph, result: Task | undefined): void {
  if (!isOperation(result, "decide")) {
    fail("result", NEEDS_DECIDE + (result ? `, and ${quote(result.name)} is not` : ""));
  }
  const measurement = graph.get(result.source!);
  if (!isOperation(measurement, "measure", "grade")) {
    const reason = `the measurement ${quote(measurement.name)} must be a measure or grade task`;
    refuse(result, "measurement", reason);
  }
  const before = (task: Task, op: EngineOp) => (other: Task) =>
    isOperation(other, op) && graph.isAncestor(other.name, task.name);
  const applies = graph.order.filter(before(measurement, "apply"));
  if (applies.length === 0) {
    refuse(measurement, "depends_on", "has no apply ancestor, so it would measure no candidate");
  }
  if (!applies.some((apply) => graph.order.some(before(apply, "propose")))) {
    refuse(applies[0], "depends_on", "has no propose ancestor, so it would have nothing to apply");
  }
}

function named(graph: Graph, keyword: string, name: string | undefined): Task | undefined {
  if (name === undefined) return undefined;
  return graph.find(name) ??
    fail(keyword, `${keyword} is ${unknownTask(name, graph.names())}`);
}

function fail(keyword: string, reason: string): never {
  throw new RuleError(undefined, keyword, reason);
}
