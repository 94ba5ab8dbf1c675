// Tasks that read a dependency's field, checked against what that dependency declares.

import { didYouMean } from "../../suggest.ts";
import type { Graph } from "../graph.ts";
import { isKeyList, isListType, isNumeric, isObjectType } from "../proofs.ts";
import { isAligned } from "../queries.ts";
import { quote, refuse } from "../rule_error.ts";
import type { FieldRef, FieldType, RouteTask, Task } from "../types.ts";

export function checkFieldReaders(graph: Graph): void {
  for (const task of graph.order) {
    if (task.over) checkOver(graph, task, task.over);
    for (const ref of task.keyed) {
      expect(task, "keyed", requireProducer(graph, task, "keyed", ref.task), ref.field, OBJECT);
    }
    if (task.kind === "evaluate" && task.threshold !== undefined) {
      checkScore(task, "threshold", task);
    }
    if (task.kind === "top_k") {
      for (const name of task.dependsOn) checkScore(task, "depends_on", graph.get(name));
    }
    if (task.kind === "route") checkRouteInputs(graph, task);
  }
}

type Wanted = [description: string, test: (type: FieldType) => boolean];
const OBJECT: Wanted = ["an object keyed by item", isObjectType];
const KEYS: Wanted = ["a list of strings or integers", isKeyList];
const OPTIONS: Wanted = ["a list of options", isListType];

export function checkScore(reader: Task, keyword: string, producer: Task): void {
  expect(reader, keyword, producer, "score", ["a number", isNumeric]);
}

function checkOver(graph: Graph, task: Task, over: FieldRef): void {
  const producer = requireProducer(graph, task, "over", over.task);
  const isPick = producer.kind === "route" &&
    producer.questions.some(({ id, type }) => id === over.field && type === "pick");
  if (producer.over || (producer.kind === "route" && !isPick)) {
    const what = producer.over ? "is mapped itself" : "is a route, and that question is no pick()";
    refuse(task, "over", `over needs one list, but ${quote(producer.name)} ${what}`);
  }
  expect(task, "over", producer, over.field, KEYS);
}

function checkRouteInputs(graph: Graph, route: RouteTask): void {
  for (const question of route.questions) {
    if (!("optionsFrom" in question)) continue;
    const keyword = `questions.${question.id}.${question.type === "pick" ? "source" : "options"}`;
    const { task, field } = question.optionsFrom;
    const producer = requireProducer(graph, route, keyword, task);
    const isPerItem = route.over && !isAligned(route, producer);
    expect(route, keyword, producer, field, isPerItem ? OBJECT : OPTIONS);
  }
  if (route.decider.kind !== "model") return;
  const declared = route.dependsOn.flatMap((name) => graph.get(name).emitsFiles.map((f) => f.path));
  const missing = route.decider.files.find((path) => !declared.includes(path));
  if (missing === undefined) return;
  const hint = didYouMean(missing, declared);
  refuse(route, "files", `no dependency declares ${quote(missing)} in emits_files${hint}`);
}

/** The task that `keyword` reads from, which has to be a direct dependency. */
export function requireProducer(graph: Graph, reader: Task, keyword: string, name: string): Task {
  if (reader.dependsOn.includes(name)) return graph.get(name);
  const fix = graph.find(name) ? "; add it to depends_on" : didYouMean(name, graph.names());
  const what = keyword.split(".").at(-1);
  refuse(reader, keyword, `${what} reads ${quote(name)}, which is not a direct dependency${fix}`);
}

/** The field's type, if it has one. A task that declares no fields at all is taken on trust. */
export function declaredType(
  reader: Task,
  keyword: string,
  producer: Task,
  field: string,
): FieldType | undefined {
  const declared = producer.emits.find((emitted) => emitted.field === field);
  if (declared || producer.emits.length === 0) return declared?.type;
  const hint = didYouMean(field, producer.emits.map((emitted) => emitted.field));
  const reason = `needs the field ${quote(field)}, which ${quote(producer.name)} does not declare`;
  refuse(reader, keyword, `${reason} in emits${hint}`);
}

function expect(
  reader: Task,
  keyword: string,
  producer: Task,
  field: string,
  wanted: Wanted,
): void {
  const type = declaredType(reader, keyword, producer, field);
  const [description, test] = wanted;
  if (type === undefined || test(type)) return;
  refuse(
    reader,
    keyword,
    `${producer.name}.${field} must be ${description}, but ${mismatch(type)}`,
  );
}

export function mismatch(type: FieldType): string {
  return typeof type === "object" && "schema" in type
    ? "its schema does not prove that"
    : `it is declared as ${JSON.stringify(type)}`;
}
