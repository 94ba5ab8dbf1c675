// What the graph reads from each task's output, and the choices that decide a path.

import {
  isAligned,
  type Question,
  type RouteTask,
  type Task,
  UNCERTAIN,
} from "../../../dsl/plan/mod.ts";
import { takesSeveral } from "../../../dsl/plan/queries.ts";
import { possibleAnswers } from "../../../dsl/plan/rules/routes.ts";
import type { Graph } from "../../runtime/executor/mod.ts";

/** The answer to a dynamic choice that stands for all its options: no branch tells them apart. */
export const ANY_OPTION = "*";

/** The answer that chooses every label of a question that takes several. */
export const ALL_LABELS = "(all)";

export interface Asking {
  route: RouteTask;
  question: Question;
}

export interface Readers {
  /** Tasks that map over the field. */
  mappers: Task[];
  /** Mapped tasks that take it as an object keyed by item. */
  keyedFor: Task[];
  /** Questions that it answers, and questions whose options it holds. */
  answers: Asking[];
  options: Asking[];
  /** It is a score that is ranked, or held to a threshold. */
  isScore: boolean;
}

/** By task, then by field. */
export type ReaderTable = Map<string, Map<string, Readers>>;

export function tabulateReaders(graph: Graph): ReaderTable {
  const table: ReaderTable = new Map(graph.order.map(({ name }) => [name, new Map()]));
  const unread = () => ({ mappers: [], keyedFor: [], answers: [], options: [], isScore: false });
  const at = (task: string, field: string) => table.get(task)!.getOrInsertComputed(field, unread);
  for (const task of graph.order) {
    if (task.over && graph.tasks.get(task.over.task)!.kind !== "route") {
      at(task.over.task, task.over.field).mappers.push(task);
    }
    for (const ref of task.keyed) at(ref.task, ref.field).keyedFor.push(task);
    if (task.kind === "top_k") task.dependsOn.forEach((name) => at(name, "score").isScore = true);
    if (task.kind === "evaluate" && task.threshold !== undefined) {
      at(task.name, "score").isScore = true;
    }
    if (task.kind !== "route") continue;
    for (const question of task.questions) {
      const asking = { route: task, question };
      if (task.decider.kind === "output") at(task.decider.task, question.id).answers.push(asking);
      if (!("optionsFrom" in question)) continue;
      const { task: producer, field } = question.optionsFrom;
      const readers = at(producer, field);
      readers.options.push(asking);
      if (task.over && !isAligned(task, graph.tasks.get(producer)!)) readers.keyedFor.push(task);
    }
  }
  return table;
}

/** Names the choice behind an answer. Routes that read one field of one source share it. */
export function choiceKey({ route, question }: Asking): string {
  const decider = route.decider.kind === "output" ? route.decider.task : route.name;
  return JSON.stringify([decider, question.id]);
}

/** Every label that this choice can take. */
export function labelsFor(graph: Graph, readers: ReaderTable, asking: Asking): string[] {
  const { decider } = asking.route;
  const source = decider.kind === "output" ? graph.tasks.get(decider.task) : undefined;
  if (asking.question.type === "pick") return [ANY_OPTION];
  const sharing = source ? readers.get(source.name)!.get(asking.question.id)!.answers : [asking];
  const labels = sharing.flatMap(({ route, question }) => [
    ...question.type === "dynamic_choice" ? [ANY_OPTION] : [],
    ...possibleAnswers(route, question, source),
  ]);
  // Only a timeout leaves a gate unanswered.
  const mustAnswer = decider.kind === "human" && asking.route.timeoutSecs === undefined;
  const all = takesSeveral(asking.question) && asking.question.type === "choice"
    ? [ALL_LABELS]
    : [];
  return [...new Set([...labels, ...all])].filter((label) => !mustAnswer || label !== UNCERTAIN);
}
