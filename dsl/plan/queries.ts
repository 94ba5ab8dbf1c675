// Small questions about one task, or one question of a route.

import type { EngineOp, EngineTask, Question, Task } from "./types.ts";

/** A question's own labels, without `uncertain`. A dynamic choice has none until it runs. */
export function labelsOf(question: Question): string[] {
  switch (question.type) {
    case "noul":
      return ["yes", "no"];
    case "choice":
      return question.options.map(({ label }) => label);
    case "score":
      return question.levels.map(({ label }) => label);
    case "dynamic_choice":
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
