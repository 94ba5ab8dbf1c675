import type { Decider, Option } from "../../plan/types.ts";
import { sortedBy } from "../../sorted_by.ts";
import type { Call } from "../../starlark/mod.ts";
import * as t from "../argument_types.ts";
import { define, optional, preset, required } from "../bind.ts";
import { FieldValue, QuestionValue } from "../values.ts";
import { addTask, FLOW, NAME } from "./shared.ts";

const labels: t.Type<Option[]> = t.either(
  t.listOf(t.mapped(t.text, (label) => ({ label }))),
  t.mapped(
    t.dictOf(t.either(t.text, t.none)),
    (entries) =>
      entries.map(([label, description]) => description ? { label, description } : { label }),
  ),
  "list or dict",
);

const ASK = { ask: required(t.text, "The question, as the decision model reads it.") };
const DROP = { drop: preset(t.some(t.text), [], "Answers that are meant to lead to no task.") };

const route = define({
  name: "route",
  doc: "Answers questions about its dependencies' outputs, for other tasks' `when` to branch on.",
  keywords: {
    ...NAME,
    questions: required(
      t.dictOf(t.instance("question", QuestionValue)),
      "Each id with its `choice`, `noul` or `score`.",
    ),
    source: optional(t.taskName, "The dependency whose output holds the answers."),
    min_confidence: optional(
      t.number,
      "In place of `source`: ask a model. Below this, the answer is `uncertain`.",
    ),
    files: optional(
      t.listOf(t.text),
      "With `min_confidence`: dependencies' JSON files to show the model.",
    ),
    ...FLOW,
  },
  build(args, call, compilation) {
    const decider = deciderOf(args, call);
    const questions = sortedBy(args.questions, ([id]) => id).map(([id, { question }]) => ({
      id,
      ...question,
    }));
    const needs = decider.kind === "model" ? "decision" : "any";
    const value = addTask(args, { kind: "route", questions, decider, needs }, call, compilation);
    value.questions = new Map(args.questions);
    return value;
  },
});

function deciderOf(
  { source, min_confidence, files }: { source?: string; min_confidence?: number; files?: string[] },
  call: Call,
): Decider {
  if ((source === undefined) === (min_confidence === undefined)) {
    throw call.keywordSite("min_confidence").error(
      "route() needs exactly one of source (a task answers) and min_confidence (a model answers)",
    );
  }
  if (source === undefined) {
    return { kind: "model", minConfidence: min_confidence!, files: files ?? [] };
  }
  if (files?.length) {
    throw call.keywordSite("files").error("files needs min_confidence: only a model reads them");
  }
  return { kind: "output", task: source };
}

const choice = define({
  name: "choice",
  doc: "A question whose answer is one of several labels.",
  keywords: {
    ...ASK,
    options: required(
      t.either(labels, t.field, "list, dict or task.field"),
      "Two or more labels, labels with descriptions, or a dependency's field.",
    ),
    ...DROP,
  },
  build: ({ ask: instructions, options, drop }, call) =>
    new QuestionValue(
      options instanceof FieldValue
        ? { instructions, drop, type: "dynamic_choice", optionsFrom: options.ref }
        : { instructions, drop, type: "choice", options },
      call,
    ),
});

const noul = define({
  name: "noul",
  doc: "A question whose answer is `yes` or `no`.",
  keywords: { ...ASK, ...DROP },
  build: ({ ask, drop }, call) =>
    new QuestionValue({ instructions: ask, drop, type: "noul" }, call),
});

const score = define({
  name: "score",
  doc: "A question whose answer is one of several ordered levels.",
  keywords: {
    ...ASK,
    levels: required(labels, "Two or more labels, or labels with descriptions, lowest first."),
    ...DROP,
  },
  build: ({ ask, levels, drop }, call) =>
    new QuestionValue({ instructions: ask, drop, type: "score", levels }, call),
});

export const ROUTES = [route, choice, noul, score];
