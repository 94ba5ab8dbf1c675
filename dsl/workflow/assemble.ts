// Turns the evaluated program into a checked workflow, and points rule errors at the source.

import { objectOf } from "../json.ts";
import { defaultAutoresearch, isSplice } from "../plan/default_loop.ts";
import { dependencyOrder } from "../plan/graph.ts";
import { quote, refuse, RuleError } from "../plan/rule_error.ts";
import { NEEDS_DECIDE } from "../plan/rules/lanes.ts";
import type { Task, Workflow } from "../plan/types.ts";
import { validateWorkflow } from "../plan/validate.ts";
import type { Site } from "../starlark/mod.ts";
import type { Compilation } from "./compilation.ts";
import { applyConditions } from "./conditions.ts";
import { LoopValue, type TaskValue, type WorkflowValue } from "./values.ts";
import { unknownTask } from "../plan/rules/forms.ts";

/** The keyword under which a source writes what the compiled form keeps apart. */
const SPELLED_WITH: Record<string, string> = {
  max_fanout: "over",
  max_rounds: "revise",
  answers: "when",
  otherwise: "when",
  source: "decider",
  min_confidence: "decider",
  files: "decider",
};

export function assemble(value: WorkflowValue, compilation: Compilation): Workflow {
  const byName = new Map(compilation.tasks.map((each) => [each.task.name, each]));
  const { tasks: _, splice, required, ...settings } = value.declaration;
  const listed = listedTasks(value, compilation, byName);
  compilation.sessions.check();
  try {
    const tasks = completeTasks(listed, required, compilation);
    const params = objectOf([...compilation.params].map(([name, { json }]) => [name, json]));
    const workflow = {
      ...splice === "now" ? defaultAutoresearch(tasks) : { ...settings, tasks },
      params,
    };
    checkDeclaredType(workflow, splice);
    validateWorkflow(workflow);
    return workflow;
  } catch (error) {
    throw error instanceof RuleError
      ? problemSite(error, value, byName, compilation.loops).error(error.message)
      : error;
  }
}

function listedTasks(
  { declaration, call }: WorkflowValue,
  { tasks: constructed, loops }: Compilation,
  byName: Map<string, TaskValue>,
): TaskValue[] {
  const listed = new Set<TaskValue>();
  const site = call.keywordSite("tasks");
  const unlisted = loops.find((loop) => !declaration.tasks.includes(loop));
  if (unlisted) throw unlisted.call.site.error("list this loop in tasks, in place of its body");
  for (const entry of declaration.tasks.flatMap((it) => it instanceof LoopValue ? it.body : it)) {
    const value = typeof entry === "string" ? byName.get(entry) : entry;
    if (!value) {
      const name = entry as string;
      throw site.error(`tasks lists ${unknownTask(name, byName.keys())}`);
    }
    if (listed.has(value)) {
      const hint = loops.length > 0 ? "; a loop stands for its body" : "";
      throw site.error(`tasks lists ${quote(value.task.name)} twice${hint}`);
    }
    listed.add(value);
  }
  const stray = constructed.find((value) => !listed.has(value));
  if (!stray) return [...listed];
  const reason = "is constructed but not listed in the workflow's tasks; list it or remove it";
  throw stray.call.site.error(`task ${quote(stray.task.name)} ${reason}`);
}

/** Fills in what hangs on other tasks: defaults, conditions, loops and `others()`. */
function completeTasks(
  listed: TaskValue[],
  required: boolean | undefined,
  compilation: Compilation,
): Task[] {
  for (const { task, takesDefaults } of listed) if (takesDefaults) task.required = required ?? true;
  for (const { body, again: { field, labels }, rounds, call } of compilation.loops) {
    const names = body.map((member) => typeof member === "string" ? member : member.task.name);
    if (!names.includes(field.ref.task)) {
      throw call.valueSite("again").error("again must be the field of a task in the loop's body");
    }
    const again = { field: field.field, is: labels as string[] | undefined };
    field.owner.task.loop = { body: names, again, rounds };
  }
  const conditions = listed.flatMap(({ task, condition }) =>
    condition ? [[task, condition] as const] : []
  );
  const tasks = applyConditions(listed.map(({ task }) => task), new Map(conditions), compilation);
  const last = listed.filter(({ afterOthers }) => afterOthers).map(({ task }) => task);
  if (last.length > 0) addOthers(tasks, last, compilation);
  return tasks;
}

function addOthers(tasks: Task[], last: Task[], compilation: Compilation): void {
  const downstream = new Set(last.map(({ name }) => name));
  for (const { name, dependsOn } of dependencyOrder(tasks)) {
    if (dependsOn.some((dependency) => downstream.has(dependency))) downstream.add(name);
  }
  const others = tasks.filter(({ name, stage }) => stage !== "epilogue" && !downstream.has(name))
    .map(({ name }) => name);
  for (const task of last) {
    if (task.stage === "epilogue") {
      refuse(task, "depends_on", "others() is for the main graph; the epilogue follows it anyway");
    }
    compilation.grow(others);
    task.dependsOn = [...task.dependsOn, ...new Set(others).difference(new Set(task.dependsOn))];
  }
}

/** What the compiled form allows, but a `workflow(...)` call that spells out its type does not. */
function checkDeclaredType(workflow: Workflow, splice: string | undefined): void {
  if (!splice && isSplice(workflow)) {
    const fix =
      'write type = "playbook" to run these tasks once, or use default_autoresearch([...])';
    throw new RuleError(undefined, "type", `${NEEDS_DECIDE}; ${fix}`);
  }
  const ranking = workflow.type === "playbook" && workflow.tasks.find((t) => t.kind === "top_k");
  if (ranking) refuse(ranking, "kind", "top_k() is not available in a playbook");
}

function problemSite(
  error: RuleError,
  workflow: WorkflowValue,
  byName: Map<string, TaskValue>,
  loops: LoopValue[],
): Site {
  const loop = error.keyword === "loop" &&
    loops.find(({ again }) => again.field.ref.task === error.task);
  if (loop) return loop.call.site;
  const value = error.task === undefined ? undefined : byName.get(error.task);
  const [keyword, ...rest] = error.keyword.split(".");
  const question = rest.length > 0 ? value?.questions?.get(rest[0]) : undefined;
  if (question) return question.call.keywordSite(rest[1] ?? "");
  const { call } = value ?? workflow;
  return call.keywordSite(call.named.has(keyword) ? keyword : SPELLED_WITH[keyword] ?? keyword);
}
