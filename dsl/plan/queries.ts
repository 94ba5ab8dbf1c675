// Small questions about one task, or one question of a route.

import type { EngineOp, EngineTask, Question, RouteTask, Task, Workflow } from "./types.ts";

/** A question's own labels, without `uncertain`. A dynamic choice or a pick has none until it runs. */
export function labelsOf(question: Question): string[] {
  switch (question.type) {
    case "noul":
      return ["yes", "no"];
    case "choice":
      return question.options.map(({ label }) => label);
    case "score":
      return question.levels.map(({ label }) => label);
    case "dynamic_choice":
    case "pick":
      return [];
  }
}

/** Whether both tasks are mapped over the same list, so that their instances pair by key. */
export function isAligned(a: Task, b: Task): boolean {
  return a.over !== undefined && a.over.task === b.over?.task && a.over.field === b.over.field;
}

/** Whether it is one of these operations of the research loop. */
export function isOperation(task: Task | undefined, ...ops: EngineOp[]): task is EngineTask {
  return task?.kind === "engine" && ops.includes(task.op);
}

/** Whether it is a route that a person answers. */
export function isGate(task: Task): task is RouteTask & { decider: { kind: "human" } } {
  return task.kind === "route" && task.decider.kind === "human";
}

export function takesSeveral(question: Question): boolean {
  return "multiple" in question && question.multiple === true;
}

/** The variable that holds the URL that a report posts to. */
export function urlVariable(task: Task): string | undefined {
  if (task.kind !== "report") return;
  const { destination } = task;
  if (destination === "slack") return "SLACK_WEBHOOK_URL";
  return "urlEnv" in destination ? destination.urlEnv : undefined;
}

/** Those of all its reports. Each holds a secret, which no command gets. */
export function urlVariables(workflow?: Workflow): string[] {
  return workflow?.tasks.flatMap((task) => urlVariable(task) ?? []) ?? [];
}

/** Where tasks find a file parameter, under `inputs/`. */
export function paramFilePath(name: string): string {
  return `params/${encodeURIComponent(name.toWellFormed()).replace(/^\./, "%2E")}`;
}
