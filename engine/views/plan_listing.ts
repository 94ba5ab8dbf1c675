// A plan as text for the terminal: one task a line, in the order they would run.

import { formatDuration } from "../../dsl/duration.ts";
import { dependencyOrder, truncation } from "../../dsl/plan/graph.ts";
import { isGate } from "../../dsl/plan/queries.ts";
import type { CallTarget, Plan, Task, When } from "../../dsl/plan/types.ts";
import { clip, listSome, plural, printable } from "../base/text/format.ts";

const MAX_NAME_COLUMN = 32;
const SHOWN_DEPENDENCIES = 12;

export function planListing(plan: Plan, caps: ReadonlySet<string>): string {
  const order = dependencyOrder(plan.tasks);
  const { unrunnable, truncatedAt } = truncation(plan.tasks, caps);
  const width = Math.min(MAX_NAME_COLUMN, order.reduce((w, t) => Math.max(w, t.name.length), 0));
  const taskRows = (stage: Task["stage"]) =>
    order.filter((task) => task.stage === stage).map((task) => {
      const notes = [
        dependencyText(task),
        ...listTraits(task),
        unrunnable.has(task.name) && "CANNOT RUN",
      ];
      const name = printable(task.name).padEnd(width);
      return `  ${name}  ${kindLabel(task).padEnd(8)}  ${notes.filter(Boolean).join("; ")}`
        .trimEnd();
    });
  const epilogue = taskRows("epilogue");
  return [
    ...heading(plan),
    ...taskRows("iteration"),
    ...epilogue.length > 0 ? ["epilogue:", ...epilogue] : [],
    verdict(order.filter(({ name }) => unrunnable.has(name)), caps, truncatedAt),
  ].map(printable).join("\n");
}

function heading({ type, tasks, budgetUsd, result, reason, params }: Plan): string[] {
  const facts = [
    plural(tasks.length, "task"),
    budgetUsd && `budget $${budgetUsd}`,
    result && `result ${result}`,
  ];
  const values = Object.entries(params).map(([name, value]) =>
    `${name}=${clip(JSON.stringify(value), 60)}`
  );
  return [
    `${type}: ${facts.filter(Boolean).join(", ")}`,
    ...reason ? [`reason: ${reason}`] : [],
    ...values.length > 0 ? [`params: ${values.join(" ")}`] : [],
  ];
}

export function kindLabel(task: Task): string {
  return task.kind === "engine" ? task.op : isGate(task) ? "gate" : task.kind;
}

export function againText({ again: { field, is }, rounds }: NonNullable<Task["loop"]>): string {
  return `while ${field}${is ? ` is ${is.join(" or ")}` : ""} (up to ${plural(rounds, "round")})`;
}

function targetText(target: CallTarget): string {
  if (target.kind === "playbook") return `the playbook ${target.ref}`;
  return `${target.workflow} of ${target.repo} at ${target.ref}`;
}

export function answersText({ is, anyOption }: When): string {
  return [...anyOption ? ["any option"] : [], ...is].join(" or ");
}

function dependencyText({ dependsOn, optional }: Task): string {
  const marked = new Set(optional);
  const names = dependsOn.map((name) => marked.has(name) ? `${name} (optional)` : name);
  return names.length > 0 ? `after ${listSome(names, SHOWN_DEPENDENCIES)}` : "";
}

function listTraits(task: Task): (string | false | undefined)[] {
  const { when, over, revise, loop, timeoutSecs } = task;
  return [
    task.join !== "all" && `join ${task.join}`,
    when && `when ${when.task}.${when.question} is ${answersText(when)}`,
    over && `over ${over.task}.${over.field} (up to ${task.maxFanout})`,
    task.kind === "route" &&
    `asks ${isGate(task) ? "a person: " : ""}${task.questions.map(({ id }) => id).join(", ")}`,
    revise && `revises ${revise.tasks.join(", ")} (up to ${revise.maxRounds} rounds)`,
    loop && `repeats ${loop.body.join(", ")} ${againText(loop)}`,
    task.kind === "call" && `runs ${targetText(task.target)}`,
    task.session && `session ${task.session}`,
    task.isolated && (task.merge ? "isolated, merged" : "isolated"),
    !task.required && "advisory",
    timeoutSecs !== undefined && `timeout ${formatDuration(timeoutSecs)}`,
    task.needs !== "any" && !isGate(task) && `needs ${task.needs}`,
  ];
}

function verdict(unrunnable: Task[], caps: ReadonlySet<string>, truncatedAt?: string): string {
  if (unrunnable.length === 0) return "runnable: every task has what it needs";
  const missing = new Set(unrunnable.map(({ needs }) => needs)).difference(
    new Set(["any", ...caps, ...unrunnable.some(isGate) ? ["human"] : []]),
  );
  const fix = `missing ${[...missing].map((cap) => `--cap ${cap}`).join(" ")}`;
  if (truncatedAt !== undefined) return `truncated at ${truncatedAt}: nothing would run (${fix})`;
  const left = plural(unrunnable.length, "task");
  return `runnable, without ${left} that the verdict does not need (${fix})`;
}
