// The nested values of a task table.

import { sortedBy } from "../sorted_by.ts";
import { flag, integer, listOf, number, oneOf, type Reader, table, text, texts } from "./table.ts";
import {
  type Decider,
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
  const kind = source.required("kind", oneOf(["model", "output"] as const));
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

export const destination: Reader<"slack"> = (value, place) => {
  table(value, place).only(["slack"]).required("slack", table).only([]);
  return "slack";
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
  choice: ["options"],
  score: ["levels"],
  dynamic_choice: ["options_from"],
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
    if (type === "choice") return { ...base, type, options: question.required("options", options) };
    if (type === "score") return { ...base, type, levels: question.required("levels", options) };
    return { ...base, type, optionsFrom: question.required("options_from", fieldRef) };
  });
