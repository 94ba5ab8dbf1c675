// Which answers a route can give, and that each of them leads somewhere.

import { didYouMean } from "../../suggest.ts";
import type { Graph } from "../graph.ts";
import { isObjectType, listedValues } from "../proofs.ts";
import { isAligned, isGate, labelsOf } from "../queries.ts";
import { quote, quoteAll, refuse } from "../rule_error.ts";
import { type Question, type RouteTask, type Task, UNCERTAIN, type When } from "../types.ts";
import { declaredType, mismatch, requireProducer } from "./fields.ts";
import { checkDistinct } from "./forms.ts";

export function checkBranches(graph: Graph): void {
  const branches = Map.groupBy(
    graph.order.filter((task) => task.when),
    (task) => requireQuestion(graph, task, task.when!),
  );
  for (const route of graph.order) {
    if (route.kind !== "route") continue;
    if (route.decider.kind === "output") checkSource(graph, route, route.decider.task);
    for (const question of route.questions) {
      const source = route.decider.kind === "output" ? graph.get(route.decider.task) : undefined;
      const possible = possibleAnswers(route, question, source);
      const tasks = branches.get(question);
      if (tasks) checkCoverage(route, question, possible, tasks);
    }
  }
}

function checkSource(graph: Graph, route: RouteTask, name: string): void {
  const source = requireProducer(graph, route, "source", name);
  if (source.over && !isAligned(route, source)) {
    refuse(
      route,
      "source",
      `the source ${quote(name)} is mapped, so the route needs the same over`,
    );
  }
}

function requireQuestion(graph: Graph, task: Task, when: When): Question {
  const route = requireProducer(graph, task, "when", when.task);
  if (route.kind !== "route") {
    refuse(task, "when", `when needs a route's question, but ${quote(route.name)} is not a route`);
  }
  if (route.over && !isAligned(task, route)) {
    const over = `over = ${route.over.task}.${route.over.field}`;
    refuse(task, "when", `${quote(route.name)} answers for each item, so this task needs ${over}`);
  }
  const question = route.questions.find(({ id }) => id === when.question);
  if (question?.type === "pick") {
    refuse(task, "when", "a pick gives a list, for over and not for when");
  }
  if (question) return question;
  const hint = didYouMean(when.question, route.questions.map(({ id }) => id));
  refuse(task, "when", `${quote(route.name)} has no question ${quote(when.question)}${hint}`);
}

/** The question's labels and `uncertain`, less those that its source's declared type rules out. */
export function possibleAnswers(route: RouteTask, question: Question, source?: Task): string[] {
  const answers = [...labelsOf(question), UNCERTAIN];
  const type = source && declaredType(route, "source", source, question.id);
  if (!type || (route.over && isObjectType(type))) return answers;
  const isDynamic = question.type === "dynamic_choice";
  if (isDynamic && type === "string") return answers;
  const values = listedValues(type)?.map((value) =>
    question.type === "noul" && typeof value === "boolean" ? (value ? "yes" : "no") : value
  );
  const known = new Set(answers);
  if (values?.every((value) => typeof value === "string" && (isDynamic || known.has(value)))) {
    const allowed = new Set(values);
    return answers.filter((answer) => allowed.has(answer));
  }
  const wanted = `${question.type === "noul" ? '"boolean" or ' : ""}a list of labels`;
  const rule = `${source.name}.${question.id} must be ${wanted} from ${quoteAll(answers)}`;
  refuse(route, "source", `${rule}, but ${mismatch(type)}`);
}

function checkCoverage(route: Task, question: Question, possible: string[], tasks: Task[]): void {
  const name = `${route.name}.${question.id}`;
  const allowed = new Set(possible);
  const covered = new Set(question.drop);
  // Only a timeout leaves a gate unanswered.
  if (isGate(route) && route.timeoutSecs === undefined) covered.add(UNCERTAIN);
  for (const task of tasks) {
    const { is, anyOption } = task.when!;
    if (anyOption && question.type !== "dynamic_choice") {
      refuse(task, "when", `any_option is for a dynamic choice, and ${name} is not one`);
    }
    if (is.length === 0 && !anyOption) refuse(task, "answers", "answers must not be empty");
    checkDistinct(task, "answers", is);
    for (const label of is) {
      if (!allowed.has(label)) refuse(task, "answers", whyImpossible(name, question, label));
      covered.add(label);
    }
  }
  const missing = possible.filter((label) => !covered.has(label));
  if (missing.length === 0) return;
  refuse(
    route,
    `questions.${question.id}`,
    `no task runs when ${name} is ${quoteAll(missing)}; add one with .any_of(...) or ` +
      ".otherwise(), or put it in the question's drop",
  );
}

function whyImpossible(name: string, question: Question, label: string): string {
  const answers = [...labelsOf(question), UNCERTAIN];
  if (answers.includes(label)) {
    return `${name} can never be ${quote(label)}: its source's declared type rules that out`;
  }
  if (question.type === "dynamic_choice") {
    return `the options of ${name} are not known until it runs, so answers may hold only ` +
      `"uncertain", not ${quote(label)}; .otherwise() takes every option`;
  }
  return `${name} has no answer ${quote(label)}` +
    (didYouMean(label, answers) || `; its answers are ${quoteAll(answers)}`);
}
