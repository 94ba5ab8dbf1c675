// Outputs that the user gives in place of made-up ones, held to what the tasks declare.

import { explained, UserError } from "../../../dsl/errors.ts";
import { fieldOf, isObject, type Json, type JsonObject, parseJson } from "../../../dsl/json.ts";
import { labelsOf, type RouteTask, type Task, UNCERTAIN } from "../../../dsl/plan/mod.ts";
import { takesSeveral } from "../../../dsl/plan/queries.ts";
import { didYouMean, nearest } from "../../../dsl/suggest.ts";
import type { Graph } from "../../runtime/executor/mod.ts";
import { rowName, type StepRef } from "../../journal/events.ts";
import { readText } from "../../pack/files.ts";
import { fieldProblems, typeProblems } from "../../runtime/tasks/fields.ts";
import type { Stubs } from "./types.ts";

const MAX_STUBS_MIB = 16;
const STEP_NAME = /^([^[\]]*)\[(.+)\]$/s;
/** The engine reads these itself, so no task has to declare them. */
const ENGINE_FIELDS = ["status", "note", "complete", "reason", "pass", "score"];

/** By task, then by row name. */
export type StubTable = Map<string, Map<string, JsonObject>>;

/** The task's stub, overlaid with that of the one instance or round. */
export function stepStub(stubs: StubTable, ref: StepRef): JsonObject {
  const ofTask = stubs.get(ref.node);
  const names = [ref.node, rowName({ ...ref, round: undefined }), rowName(ref)];
  return Object.assign({}, ...names.map((name) => ofTask?.get(name)));
}

/** The items or rounds of a task that have a stub of their own. */
export function stubbedSteps(stubs: StubTable, task: string): string[] {
  return [...stubs.get(task)?.keys() ?? []].filter((name) => name !== task)
    .map((name) => name.slice(task.length + 1).split("]")[0]);
}

export async function loadStubs(graph: Graph, given: Stubs | string = {}): Promise<StubTable> {
  const origin = typeof given === "string" ? given : "stubs";
  const document = typeof given === "string" ? readJson(given) : given;
  if (!isObject(document)) {
    throw new UserError(`${origin} must be an object of outputs by task: {"scan": {"count": 2}}`);
  }
  const table: StubTable = new Map();
  const problems: string[] = [];
  for (const [name, stub] of Object.entries(document)) {
    const [, node = name, step] = graph.tasks.has(name) ? [] : STEP_NAME.exec(name) ?? [];
    const task = graph.tasks.get(node);
    const found = task
      ? stepProblem(graph, task, step) ?? await outputProblems(task, stub)
      : `there is no such task${didYouMean(node, graph.tasks.keys())}`;
    problems.push(...[found].flat().map((problem) => `${origin}: "${name}": ${problem}`));
    table.set(node, (table.get(node) ?? new Map()).set(name, stub));
  }
  if (problems.length > 0) throw new UserError(problems.join("\n"));
  return table;
}

function readJson(path: string): Json {
  const text = readText(path, MAX_STUBS_MIB);
  return explained(`${path} is not JSON`, () => parseJson(text));
}

function stepProblem(graph: Graph, task: Task, step?: string): string | undefined {
  if (step === undefined || task.over) return;
  const rounds = graph.loops.get(task.name)?.maxRounds;
  if (!rounds) return `it has neither items nor rounds; name it "${task.name}"`;
  const round = Number(/^round-([1-9]\d*)$/.exec(step)?.[1]);
  return round <= rounds ? undefined : `its rounds are round-1 to round-${rounds}`;
}

async function outputProblems(task: Task, stub: Json): Promise<string[]> {
  if (!isObject(stub)) return ["a stub must be an object, like the output it stands for"];
  // As in a real run, declarations bind only an attempt that passes.
  if (stubbedStatus(task, stub)) return [];
  if (task.kind === "route") return await answerProblems(task, stub);
  if (task.kind === "top_k") return ["top_k is worked out from its inputs; stub their scores"];
  const given = task.emits.filter(({ field }) => Object.hasOwn(stub, field));
  const left = task.emits.map(({ field }) => field).filter((field) => !Object.hasOwn(stub, field));
  const misspelt = Object.keys(stub).filter((key) =>
    !ENGINE_FIELDS.includes(key) && !given.some(({ field }) => field === key) && nearest(key, left)
  );
  return [
    ...await fieldProblems(given, stub),
    ...misspelt.map((key) => `the field "${key}" is not declared${didYouMean(key, left)}`),
  ];
}

async function answerProblems(route: RouteTask, stub: JsonObject): Promise<string[]> {
  if (route.decider.kind === "output") {
    return [`its answers come from ${route.decider.task}; stub that task's output`];
  }
  const ids = route.questions.map(({ id }) => id);
  const problems = await Promise.all(
    Object.entries(stub).map(([id, answer]) => {
      const question = route.questions.find((question) => question.id === id);
      if (!question) return [`it has no question "${id}"${didYouMean(id, ids)}`];
      if (question.type === "noul" && typeof answer === "boolean") return [];
      const type = "optionsFrom" in question ? "string" : [...labelsOf(question), UNCERTAIN];
      const answers = takesSeveral(question) || question.type === "pick"
        ? [answer].flat()
        : [answer];
      return Promise.all(answers.map((it) => typeProblems(`the answer to "${id}"`, type, it)));
    }),
  );
  return problems.flat(2);
}

/** The ending other than a pass that a stub asks for. */
export function stubbedStatus(
  task: Task,
  stub: JsonObject,
): "fail" | "skipped" | "transport" | undefined {
  if (task.kind === "route" && task.questions.some(({ id }) => id === "status")) return;
  const status = fieldOf(stub, "status");
  return status === "fail" || status === "skipped" || status === "transport" ? status : undefined;
}
