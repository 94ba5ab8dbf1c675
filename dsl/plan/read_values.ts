// The nested values of a task table.

import { toJson } from "../json.ts";
import { sortedBy } from "../sorted_by.ts";
import { flag, integer, listOf, number, oneOf, type Reader, table, text, texts } from "./table.ts";
import {
  type Binding,
  type CallTarget,
  type CallTask,
  type Decider,
  type Destination,
  type EmittedField,
  type EmittedFile,
  FIELD_TYPES,
  type FieldRef,
  type FieldType,
  type Option,
  type Question,
  type TaskBase,
  type When,
} from "./types.ts";

export const fieldRef: Reader<FieldRef> = (value, place) => {
  const ref = table(value, place).only(["task", "field"]);
  return { task: ref.required("task", text), field: ref.required("field", text) };
};

const fieldType: Reader<FieldType> = (value, place) => {
  if (Array.isArray(value)) return texts(value, place);
  if (typeof value === "string") return oneOf(FIELD_TYPES)(value, place);
  return { schema: table(value, place).only(["schema"]).required("schema", text) };
};

export const emits: Reader<EmittedField[]> = (value, place) => {
  if (Array.isArray(value)) return texts(value, place).map((field) => ({ field }));
  const typed = table(value, place).entries(fieldType).map(([field, type]) => ({ field, type }));
  return sortedBy(typed, ({ field }) => field);
};

export const emittedFile: Reader<EmittedFile> = (value, place) => {
  if (typeof value === "string") return { path: value };
  const file = table(value, place).only(["path", "schema"]);
  return { path: file.required("path", text), schema: file.optional("schema", text) };
};

export const when: Reader<When> = (value, place) => {
  const condition = table(value, place).only(["task", "question", "is", "any_option"]);
  return {
    task: condition.required("task", text),
    question: condition.required("question", text),
    is: condition.optional("is", texts) ?? [],
    anyOption: condition.optional("any_option", flag),
  };
};

export const revise: Reader<TaskBase["revise"]> = (value, place) => {
  const loop = table(value, place);
  const single = loop.optional("task", text);
  loop.only([single === undefined ? "tasks" : "task", "max_rounds"]);
  return {
    tasks: single === undefined ? loop.required("tasks", texts) : [single],
    maxRounds: loop.required("max_rounds", integer),
  };
};

export const decider: Reader<Decider> = (value, place) => {
  const source = table(value, place);
  const kind = source.required("kind", oneOf(["model", "output", "human"] as const));
  if (kind === "human") {
    return { kind, review: source.only(["kind", "review"]).optional("review", text) };
  }
  if (kind === "output") {
    return { kind, task: source.only(["kind", "task"]).required("task", text) };
  }
  source.only(["kind", "min_confidence", "files"]);
  return {
    kind,
    minConfidence: source.required("min_confidence", number),
    files: source.optional("files", texts) ?? [],
  };
};

export const loop: Reader<TaskBase["loop"]> = (value, place) => {
  const source = table(value, place).only(["body", "again", "rounds"]);
  const again = source.required("again", table).only(["field", "is"]);
  return {
    body: source.required("body", texts),
    again: { field: again.required("field", text), is: again.optional("is", texts) },
    rounds: source.required("rounds", integer),
  };
};

export const destination: Reader<Destination> = (value, place) => {
  const kinds = table(value, place).only(["slack", "file", "webhook"]);
  const file = kinds.optional("file", table)?.only(["path"]);
  if (file) {
    kinds.only(["file"]);
    return { path: file.required("path", text) };
  }
  const hook = kinds.optional("webhook", table)?.only(["url_env", "raw"]);
  if (hook) {
    kinds.only(["webhook"]);
    return { urlEnv: hook.required("url_env", text), raw: hook.optional("raw", flag) ?? false };
  }
  kinds.required("slack", table).only([]);
  return "slack";
};

export const callTarget: Reader<CallTarget> = (value, place) => {
  const target = table(value, place);
  const kind = target.required("kind", oneOf(["playbook", "github_workflow"] as const));
  const shared = { alias: target.required("alias", text), ref: target.required("ref", text) };
  target.only([
    "alias",
    "kind",
    "ref",
    ...kind === "playbook" ? [] : ["repo", "workflow", "artifact"],
  ]);
  if (kind === "playbook") return { ...shared, kind };
  return {
    ...shared,
    kind,
    repo: target.required("repo", text),
    workflow: target.required("workflow", text),
    artifact: target.optional("artifact", text),
  };
};

const binding: Reader<Binding> = (value, place) => {
  const from = table(value, place).only(["value", "task", "field", "file", "param", "item"]);
  const [task, file, param] = ["task", "file", "param"].map((key) => from.optional(key, text));
  if (task !== undefined) return file === undefined ? fieldRef(value, place) : { task, file };
  if (param !== undefined) return { param };
  return from.optional("item", flag) ? { item: true } : { value: from.required("value", toJson) };
};

export const bindings: Reader<CallTask["bindings"]> = (value, place) =>
  sortedBy(table(value, place).entries(binding), ([name]) => name)
    .map(([name, from]) => ({ name, from }));

export const callBudget: Reader<CallTask["budget"]> = (value, place) => {
  const budget = table(value, place).only(["cost_usd", "wall_clock_secs"]);
  return {
    costUsd: budget.optional("cost_usd", number),
    wallClockSecs: budget.optional("wall_clock_secs", number),
  };
};

const options: Reader<Option[]> = listOf((value, place) => {
  if (typeof value === "string") return { label: value };
  const option = table(value, place).only(["label", "description"]);
  return {
    label: option.required("label", text),
    description: option.optional("description", text),
  };
});

const QUESTION_KEYS = {
  noul: [],
  choice: ["options", "multiple"],
  score: ["levels"],
  dynamic_choice: ["options_from", "multiple"],
  pick: ["source", "multiple"],
};

export const questions: Reader<Question[]> = (value, place) =>
  table(value, place).entries(table).map(([id, question]): Question => {
    const type = question.required("type", oneOf(Object.keys(QUESTION_KEYS) as Question["type"][]));
    question.only(["instructions", "type", "drop", ...QUESTION_KEYS[type]]);
    const base = {
      id,
      instructions: question.required("instructions", text),
      drop: question.optional("drop", texts) ?? [],
    };
    if (type === "noul") return { ...base, type };
    if (type === "score") return { ...base, type, levels: question.required("levels", options) };
    const multiple = question.optional("multiple", flag);
    if (type === "choice") {
      return { ...base, type, multiple, options: question.required("options", options) };
    }
    const optionsFrom = question.required(type === "pick" ? "source" : "options_from", fieldRef);
    return { ...base, type, multiple, optionsFrom };
  });
