// Gives each task's `when` its route and its labels, once every task is known.

import { listedValues } from "../plan/proofs.ts";
import { labelsOf } from "../plan/queries.ts";
import { quote, refuse } from "../plan/rule_error.ts";
import { possibleAnswers } from "../plan/rules/routes.ts";
import {
  type Question,
  type RouteTask,
  type Task,
  taskDefaults,
  UNCERTAIN,
} from "../plan/types.ts";
import type { Compilation } from "./compilation.ts";
import type { ConditionValue } from "./values.ts";

/** Sets `when` on the tasks. Returns them with the routes that conditions on plain fields need. */
export function applyConditions(
  tasks: Task[],
  conditions: Map<Task, ConditionValue>,
  compilation: Compilation,
): Task[] {
  const byName = new Map(tasks.map((task) => [task.name, task]));
  const added = new Map<Task, RouteTask[]>();
  const asked = Map.groupBy(conditions, ([, { field }]) => JSON.stringify(field.ref));
  for (const branches of asked.values()) {
    const [[first, { field: { ref } }]] = branches;
    const owner = byName.get(ref.task)!;
    const route = owner.kind === "route" ? owner : routeOver(owner, ref.field, first);
    const question = route.questions.find(({ id }) => id === ref.field)!;
    const source = route.decider.kind === "output" ? byName.get(route.decider.task) : undefined;
    const listed = branches.flatMap(([, { labels = ["yes"] }]) =>
      labels === "otherwise" ? [] : labels
    );
    const taken = new Set([...question.drop, ...listed]);
    const rest = possibleAnswers(route, question, source).filter((label) => !taken.has(label));
    for (const [task, condition] of branches) {
      task.when = {
        task: route.name,
        question: question.id,
        ...labelsFor(task, condition, question, rest),
      };
      compilation.grow(task.when);
      if (!task.dependsOn.includes(route.name)) task.dependsOn = [...task.dependsOn, route.name];
    }
    if (route === owner) continue;
    if (byName.has(route.name)) {
      refuse(
        first,
        "when",
        `when adds a route named ${quote(route.name)}, and a task has that name`,
      );
    }
    // No answer of a plain field has to lead anywhere.
    if (branches.every(([, { labels }]) => labels !== "otherwise")) question.drop = rest;
    added.set(owner, [...added.get(owner) ?? [], route]);
  }
  return tasks.flatMap((task) => [task, ...added.get(task) ?? []]);
}

function labelsFor(
  task: Task,
  { field, labels }: ConditionValue,
  question: Question,
  rest: string[],
): { is: string[]; anyOption?: boolean } {
  const name = `${field.ref.task}.${field.field}`;
  if (Array.isArray(labels)) return { is: labels };
  if (labels === undefined) {
    if (question.type === "noul" || question.type === "pick") return { is: ["yes"] };
    const example = JSON.stringify(labelsOf(question)[0] ?? UNCERTAIN);
    refuse(
      task,
      "when",
      `${name} is not a noul or a boolean, so when needs .any_of(${example}) or .otherwise()`,
    );
  }
  const anyOption = question.type === "dynamic_choice" || undefined;
  if (rest.length > 0 || anyOption) return { is: rest, anyOption };
  const answers = `every answer of ${name}, "${UNCERTAIN}" included,`;
  refuse(
    task,
    "otherwise",
    `otherwise would never run: ${answers} is listed, dropped or impossible`,
  );
}

/** The route that reads one boolean or label field of `source`. */
function routeOver(source: Task, field: string, reader: Task): RouteTask {
  const type = source.emits.find((emitted) => emitted.field === field)?.type;
  const values = (type && listedValues(type)) ?? [];
  const areAll = (kind: string) => values.length > 0 && values.every((it) => typeof it === kind);
  if (!areAll("boolean") && !areAll("string")) {
    const fix = `in emits, declare it as "boolean" or as a list of labels`;
    refuse(reader, "when", `when cannot branch on ${source.name}.${field}; ${fix}`);
  }
  const base = { id: field, instructions: `${source.name}.${field}`, drop: [] };
  const options = values.filter((label) => label !== UNCERTAIN).map((label) => ({
    label: String(label),
  }));
  const { required, stage, over, maxFanout } = source;
  return {
    ...taskDefaults(`${source.name}-${field}`),
    kind: "route",
    dependsOn: over ? [source.name, over.task] : [source.name],
    required,
    stage,
    over,
    maxFanout,
    questions: [
      areAll("boolean") ? { ...base, type: "noul" } : { ...base, type: "choice", options },
    ],
    decider: { kind: "output", task: source.name },
  };
}
