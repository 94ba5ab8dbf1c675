// What a playbook's tasks will want from the environment and not find, known before any has spent.

import { own } from "../../../dsl/json.ts";
import { isGate, urlVariable } from "../../../dsl/plan/queries.ts";
import type { Task } from "../../../dsl/plan/mod.ts";
import type { Env } from "../../base/env.ts";
import { parseInference } from "../../base/inference/mod.ts";
import { availableCapabilities } from "../../runtime/run/environment.ts";

/** Only required tasks count. Each of these would fail in its turn, after earlier ones were paid. */
export function missingSettings(tasks: Task[], env: Env): string[] {
  const key = parseInference(env).decision?.key_env;
  const isUnset = (name: string) => !own(env, name)?.trim();
  return tasks.filter(({ required }) => required).flatMap((task) => {
    const asksModel = task.kind === "route" && task.decider.kind === "model";
    const variable = urlVariable(task) ?? (asksModel && key);
    if (!variable || !isUnset(variable)) return [];
    return `the ${task.kind} "${task.name}" will fail, since ${variable} is not set`;
  });
}

/** The capabilities that tasks need and that the environment alone does not grant. */
export function missingCapabilities(tasks: Task[], env: Env): string[] {
  const held = availableCapabilities(parseInference(env)).add("any");
  const wanting = Map.groupBy(
    tasks.filter((task) => !held.has(task.needs) && !isGate(task)),
    ({ needs }) => needs,
  );
  return [...wanting].map(([capability, [{ name, kind }]]) =>
    kind === "route"
      ? `the route "${name}" needs a decision model; bind one in CRUCIBLE_INFERENCE`
      : `the task "${name}" runs only with --cap ${capability}`
  );
}
