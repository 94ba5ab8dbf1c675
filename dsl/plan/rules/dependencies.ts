import { LIMITS, RESERVED_INPUTS } from "../limits.ts";
import { quote, refuse, RuleError } from "../rule_error.ts";
import type { Task } from "../types.ts";
import { checkDistinct, checkText, firstRepeat, unknownTask } from "./forms.ts";

export function checkNames(tasks: Task[]): void {
  if (tasks.length === 0 || tasks.length > LIMITS.tasks) {
    const reason = `a workflow holds from 1 to ${LIMITS.tasks} tasks, not ${tasks.length}`;
    throw new RuleError(undefined, "tasks", reason);
  }
  for (const task of tasks) {
    checkText(task, "name", task.name);
    if (/[[\]]/.test(task.name)) {
      refuse(task, "name", "a name must not hold [ or ], which mark instances and rounds");
    }
  }
  const name = firstRepeat(tasks.map((task) => task.name));
  if (name !== undefined) refuse({ name }, "name", "duplicate name: task names must be unique");
}

export function checkDependencies(tasks: Task[]): void {
  const byName = new Map(tasks.map((task) => [task.name, task]));
  for (const task of tasks) {
    checkDistinct(task, "depends_on", task.dependsOn);
    for (const name of task.dependsOn) {
      const dependency = byName.get(name) ??
        refuse(task, "depends_on", `depends on ${unknownTask(name, byName.keys())}`);
      const problem = edgeProblem(task, dependency);
      if (problem) refuse(task, "depends_on", problem);
    }
    if (task.join !== "all" && task.dependsOn.length === 0) {
      refuse(task, "join", `join = "${task.join}" needs at least one dependency`);
    }
    if (task.optional.length === 0) continue;
    const [stray] = new Set(task.optional).difference(new Set(task.dependsOn));
    if (stray !== undefined) {
      refuse(task, "optional", `optional ${quote(stray)} is not in depends_on`);
    }
  }
}

function edgeProblem(task: Task, dependency: Task): string | undefined {
  const { name } = dependency;
  if (dependency === task) return "a task cannot depend on itself";
  if (RESERVED_INPUTS.has(name)) {
    return `cannot depend on a task named ${quote(name)}, which is a reserved input; rename it`;
  }
  if (dependency.stage !== task.stage) {
    return `is in the ${task.stage} stage and cannot depend on ${quote(name)} in the ` +
      `${dependency.stage} stage; the epilogue always runs after the main graph`;
  }
  if (task.required && task.join === "all" && !dependency.required) {
    return `is required but depends on the advisory task ${quote(name)}, whose failure would ` +
      'block it; use join = "passed" or "settled", or give both the same value of required';
  }
}
