// Rules that concern one task alone.

import { messageOf } from "../../errors.ts";
import { didYouMean } from "../../suggest.ts";
import { LIMITS, RESERVED_FIELDS } from "../limits.ts";
import { isGate, labelsOf, takesSeveral } from "../queries.ts";
import { quote, refuse } from "../rule_error.ts";
import { embeddedSchemas, parseSchema } from "../schema.ts";
import { type Destination, type Question, type RouteTask, type Task, UNCERTAIN } from "../types.ts";
import { checkDistinct, checkIdentifiers, checkRange, checkText, pathProblem } from "./forms.ts";

export function checkTask(task: Task): void {
  checkText(task, "needs", task.needs);
  checkRange(task, "history", task.history, [1, LIMITS.history]);
  if (task.merge !== undefined && !task.isolated) {
    refuse(task, "merge", "merge needs isolated = True; other tasks edit the workspace itself");
  }
  checkKind(task);
  checkOutputs(task);
  checkFanout(task);
}

function checkKind(task: Task): void {
  switch (task.kind) {
    case "agent":
      if (task.prompt.trim() === "") refuse(task, "prompt", "prompt must not be blank");
      checkText(task, "model", task.model);
      checkText(task, "sandbox", task.sandbox);
      return checkRange(task, "repair", task.repair, [0, LIMITS.repair]);
    case "command":
      return checkText(task, "run", task.command);
    case "evaluate":
      if ((task.threshold === undefined) !== (task.direction === undefined)) {
        const given = task.direction ? "direction" : "threshold";
        refuse(task, given, "threshold and direction go together: give both or neither");
      }
      if (!Number.isFinite(task.threshold ?? 0)) {
        refuse(task, "threshold", `threshold must be finite, not ${task.threshold}`);
      }
      return checkText(task, "run", task.command);
    case "top_k":
      if (task.k < 1) refuse(task, "k", `k must be 1 or more, not ${task.k}`);
      if (task.dependsOn.length === 0) {
        refuse(task, "depends_on", "top_k needs a dependency to rank");
      }
      return;
    case "route":
      return checkRoute(task);
    case "report":
      return checkDestination(task, task.destination);
  }
}

function checkDestination(task: Task, destination: Destination): void {
  if (destination === "slack") return;
  const problem = "path" in destination
    ? pathProblem(destination.path)?.replace(/^/, `the path ${quote(destination.path)} `)
    : !/^[A-Za-z_]\w*$/.test(destination.urlEnv) &&
      "url_env must be the name of the variable that holds the URL, which is a secret";
  if (problem) refuse(task, "destination", problem);
}

function checkOutputs(task: Task): void {
  checkIdentifiers(task, "emits", "the field name", task.emits.map(({ field }) => field));
  for (const { field, type } of task.emits) {
    if (RESERVED_FIELDS.has(field)) {
      refuse(task, "emits", `the field name ${quote(field)} is reserved for ending a run early`);
    }
    if (!Array.isArray(type)) continue;
    if (type.length === 0) refuse(task, "emits", `the field ${quote(field)} lists no labels`);
    checkIdentifiers(task, "emits", "the label", type);
  }
  for (const { path } of task.emitsFiles) {
    const problem = pathProblem(path);
    if (!problem) continue;
    refuse(task, "emits_files", `${quote(path)} ${problem}; give a path inside the workspace`);
  }
  checkDistinct(task, "emits_files", task.emitsFiles.map(({ path }) => path));
  for (const { key, of, schema } of embeddedSchemas(task)) {
    try {
      parseSchema(schema);
    } catch (error) {
      refuse(task, key, `${of}: ${messageOf(error)}`);
    }
  }
}

function checkFanout(task: Task): void {
  if (!task.over) {
    if (task.maxFanout !== undefined) refuse(task, "max_fanout", "max_fanout needs over");
    if (task.keyed.length > 0) refuse(task, "keyed", "keyed needs over");
    return;
  }
  if (!["agent", "command", "evaluate", "route", "call"].includes(task.kind)) {
    refuse(task, "over", `a task of kind ${task.kind} cannot be mapped with over`);
  }
  if (task.maxFanout === undefined) {
    refuse(
      task,
      "over",
      `over needs the most instances to run: each(task.field, max = 1 to ${LIMITS.fanout})`,
    );
  }
  checkRange(task, "max_fanout", task.maxFanout, [1, LIMITS.fanout]);
  checkDistinct(task, "keyed", task.keyed.map((ref) => `${ref.task}.${ref.field}`));
}

function checkRoute(route: RouteTask): void {
  if (route.emits.length + route.emitsFiles.length > 0) {
    refuse(route, "emits", "a route's output is its answers, so it has no emits or emits_files");
  }
  if (route.questions.length === 0) refuse(route, "questions", "questions must not be empty");
  checkIdentifiers(route, "questions", "the question id", route.questions.map(({ id }) => id));
  for (const question of route.questions) checkQuestion(route, question);
  if (route.decider.kind !== "model") return;
  const { minConfidence, files } = route.decider;
  if (!(minConfidence > 0 && minConfidence <= 1)) {
    refuse(
      route,
      "min_confidence",
      `min_confidence must be above 0 and at most 1, not ${minConfidence}`,
    );
  }
  checkDistinct(route, "files", files);
}

function checkQuestion(route: RouteTask, question: Question): void {
  const within = `questions.${question.id}`;
  const fail = (keyword: string, reason: string) =>
    refuse(route, `${within}.${keyword}`, `question ${quote(question.id)} ${reason}`);
  if (question.instructions.trim() === "") fail("ask", "must not have a blank ask");
  if (isGate(route)) {
    if (question.id === "decision") {
      fail("ask", "has the id under which a gate records who answered");
    }
  } else if (question.type === "pick" || takesSeveral(question)) {
    fail("multiple", "is for a person; it needs decider = human()");
  }
  const labels = labelsOf(question);
  if (question.type === "choice" || question.type === "score") {
    const keyword = question.type === "choice" ? "options" : "levels";
    if (labels.length < 2) fail(keyword, `needs two or more ${keyword}, not ${labels.length}`);
    if (labels.includes(UNCERTAIN)) {
      fail(keyword, 'cannot list "uncertain": it is reserved, and every question can answer it');
    }
    checkIdentifiers(route, `${within}.${keyword}`, "the label", labels);
  }
  const answers = new Set([...labels, UNCERTAIN]);
  const unknown = question.drop.find((label) => !answers.has(label));
  if (unknown !== undefined) {
    fail("drop", `has no answer ${quote(unknown)} to drop${didYouMean(unknown, answers)}`);
  }
  checkIdentifiers(route, `${within}.drop`, "the dropped answer", question.drop);
}
