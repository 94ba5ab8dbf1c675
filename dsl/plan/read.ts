// Reads the compiled form: a manifest's tables, or a plan file.

import { explained } from "../errors.ts";
import { type JsonObject, objectOf, parseJson, toJson } from "../json.ts";
import { readTask } from "./read_task.ts";
import {
  integer,
  mistyped,
  number,
  oneOf,
  type Reader,
  reject,
  Table,
  table,
  text,
} from "./table.ts";
import { parseToml } from "./toml.ts";
import { type Plan, type Task, type Workflow, WORKFLOW_TYPES } from "./types.ts";
import { validateWorkflow } from "./validate.ts";

const WORKFLOW_KEYS = ["type", "result", "history_record", "task"];

/** The workflow in a manifest's parsed `[workflow]` table. */
export function workflowFromTables(tables: unknown): Workflow {
  const root = new Table(tables, { path: [] }).only([...WORKFLOW_KEYS, "file"]);
  const type = root.optional("type", oneOf(WORKFLOW_TYPES)) ?? "autoresearch";
  const workflow = { type, ...readGraph(root), params: {} };
  validateWorkflow(workflow);
  return workflow;
}

/** A standalone plan, or the JSON that `compile-workflow` prints. `file` names it in errors. */
export function parsePlan(source: string, format: "toml" | "json", file = "plan"): Plan {
  const clean = source.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n");
  const notJson = `${file} is not valid JSON (only a name ending in .toml is read as TOML)`;
  const document = format === "toml"
    ? parseToml(clean, file)
    : explained(notJson, () => parseJson(clean));
  const root = new Table(document, { path: [] })
    .only([...WORKFLOW_KEYS, "version", "reason", "budget", "params"]);
  const type = root.optional("type", oneOf(WORKFLOW_TYPES));
  // A compiled workflow has a type, and leaves the version and the budget to whoever runs it.
  const read = <T>(key: string, reader: Reader<T>) =>
    type ? root.optional(key, reader) : root.required(key, reader);
  read("version", version);
  const budgetUsd = read("budget", budget);
  const graph = readGraph(root);
  const plan: Plan = {
    type: type ?? (graph.tasks.some(({ kind }) => kind === "engine") ? "custom" : "playbook"),
    ...graph,
    params: root.optional("params", params) ?? {},
    budgetUsd,
    reason: root.optional("reason", text),
  };
  validateWorkflow(plan);
  return plan;
}

function readGraph(root: Table): Pick<Workflow, "tasks" | "result" | "historyRecord"> {
  return {
    tasks: root.optional("task", tasks) ?? [],
    result: root.optional("result", text),
    historyRecord: root.optional("history_record", text),
  };
}

const tasks: Reader<Task[]> = (value, place) =>
  Array.isArray(value) ? value.map(readTask) : mistyped(place, "a list of tables", value);

const version: Reader<number> = (value, place) =>
  integer(value, place) === 1 ? 1 : reject(place, `must be 1, not ${value}`);

const budget: Reader<number> = (value, place) =>
  table(value, place).only(["usd"]).required("usd", (usd, at) => {
    const dollars = number(usd, at);
    return dollars > 0 && dollars < Infinity ? dollars : mistyped(at, "above zero", usd);
  });

const params: Reader<JsonObject> = (value, place) => objectOf(table(value, place).entries(toJson));
