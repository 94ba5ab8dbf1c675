// Turns the evaluated program into a checked workflow, and points rule errors at the source.

import { objectOf } from "../json.ts";
import { defaultAutoresearch, isSplice } from "../plan/default_loop.ts";
import { quote, refuse, RuleError } from "../plan/rule_error.ts";
import { NEEDS_DECIDE } from "../plan/rules/lanes.ts";
import { possibleAnswers } from "../plan/rules/routes.ts";
import { type RouteTask, type Task, UNCERTAIN, type Workflow } from "../plan/types.ts";
import { validateWorkflow } from "../plan/validate.ts";
import type { Site } from "../starlark/mod.ts";
import { didYouMean } from "../suggest.ts";
import type { Compilation } from "./compilation.ts";
import type { TaskValue, WorkflowValue } from "./values.ts";

export function assemble(value: WorkflowValue, compilation: Compilation): Workflow {
  const byName = new Map(compilation.tasks.map((each) => [each.task.name, each]));
  const { tasks: _, splice, ...settings } = value.declaration;
  const listed = listedTasks(value, compilation.tasks, byName);
  compilation.sessions.check();
  try {
    const tasks = expandOtherwise(listed, byName, compilation);
    const params = objectOf([...compilation.params].map(([name, { json }]) => [name, json]));
    const workflow = {
      ...splice === "now" ? defaultAutoresearch(tasks) : { ...settings, tasks },
      params,
    };
    checkDeclaredType(workflow, splice);
    validateWorkflow(workflow);
    return workflow;
  } catch (error) {
    throw error instanceof RuleError ? siteOf(error, value, byName).error(error.message) : error;
  }
}

function listedTasks(
  { declaration, call }: WorkflowValue,
  constructed: TaskValue[],
  byName: Map<string, TaskValue>,
): TaskValue[] {
  const listed = new Set<TaskValue>();
  const site = call.keywordSite("tasks");
  for (const entry of declaration.tasks) {
    const value = typeof entry === "string" ? byName.get(entry) : entry;
    if (!value) {
      const name = entry as string;
      throw site.error(`tasks lists unknown task ${quote(name)}${didYouMean(name, byName.keys())}`);
    }
    if (listed.has(value)) throw site.error(`tasks lists ${quote(value.task.name)} twice`);
    listed.add(value);
  }
  const stray = constructed.find((value) => !listed.has(value));
  if (!stray) return [...listed];
  const reason = "is constructed but not listed in the workflow's tasks; list it or remove it";
  throw stray.call.site.error(`task ${quote(stray.task.name)} ${reason}`);
}

/** Gives each `otherwise` task the possible answers that no task lists and no question drops. */
function expandOtherwise(
  listed: TaskValue[],
  byName: Map<string, TaskValue>,
  compilation: Compilation,
): Task[] {
  const keyOf = ({ when }: Task) => when && `${when.task}[${when.question}]`;
  const branches = Map.groupBy(listed.map(({ task }) => task), keyOf);
  const remaining = new Map<string | undefined, string[]>();
  return listed.map(({ task, otherwise }) => {
    if (!otherwise) return task;
    const route = otherwise.owner.task as RouteTask;
    const question = route.questions.find(({ id }) => id === otherwise.field)!;
    const key = keyOf(task);
    if (!remaining.has(key)) {
      const taken = new Set([...question.drop, ...branches.get(key)!.flatMap((t) => t.when!.is)]);
      const source = route.decider.kind === "output" ? byName.get(route.decider.task) : undefined;
      const possible = possibleAnswers(route, question, source?.task);
      remaining.set(key, possible.filter((label) => !taken.has(label)));
    }
    const is = remaining.get(key)!;
    const anyOption = question.type === "dynamic_choice" || undefined;
    if (is.length === 0 && !anyOption) {
      const answers = `every answer of ${route.name}.${question.id}, "${UNCERTAIN}" included,`;
      refuse(
        task,
        "otherwise",
        `otherwise would never run: ${answers} is listed, dropped or impossible`,
      );
    }
    compilation.grow(is);
    return { ...task, when: { ...task.when!, is, anyOption } };
  });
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

function siteOf(error: RuleError, workflow: WorkflowValue, byName: Map<string, TaskValue>): Site {
  const value = error.task === undefined ? undefined : byName.get(error.task);
  const [keyword, ...rest] = error.keyword.split(".");
  const question = rest.length > 0 ? value?.questions?.get(rest[0]) : undefined;
  if (question) return question.call.keywordSite(rest[1] ?? "");
  return (value ?? workflow).call.keywordSite(keyword);
}
