import type { Decider, Option } from "../../plan/types.ts";
import { sortedBy } from "../../sorted_by.ts";
import type { Call } from "../../starlark/mod.ts";
import * as t from "../argument_types.ts";
import { type Arguments, at, define, older, optional, preset, required } from "../bind.ts";
import type { Compilation } from "../compilation.ts";
import { FieldValue, QuestionValue, SettingValue } from "../values.ts";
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

const ASK = { ask: required(t.text, "The question, as a model or a person reads it.") };
const DROP = { drop: preset(t.some(t.text), [], "Answers that are meant to lead to no task.") };

const MULTIPLE = { multiple: preset(t.flag, false, "For a person: allow several answers.") };
const NEEDS = { output: "any", model: "decision", human: "human" };
const OLDER = {
  source: older(t.taskName, "decider = output(task)"),
  min_confidence: older(t.number, "decider = model(min_confidence = n)"),
  files: older(t.listOf(t.text), "decider = model(files = [...])"),
  human: older(t.flag, "decider = human()"),
  review: older(t.text, "decider = human(review = path)"),
  timeout: older(t.duration, "decider = human(timeout = duration)"),
};

type OlderKeywords = Arguments<typeof OLDER>;

interface Deciding {
  decider: Decider;
  timeoutSecs?: number;
}

const route = define({
  name: "route",
  doc: "Answers questions about its dependencies' outputs, for other tasks' `when` to branch on.",
  keywords: {
    ...NAME,
    questions: required(
      t.dictOf(t.instance("question", QuestionValue)),
      "Each id with its `choice`, `noul`, `score` or `pick`.",
    ),
    decider: optional(t.madeBy<Deciding>("output", "model", "human"), "Who answers."),
    ...OLDER,
    ...FLOW,
  },
  build(args, call, compilation) {
    const deciding = args.decider ?? olderDecider(args, call, compilation);
    const stray = args.decider &&
      Object.keys(OLDER).find((key) => Reflect.get(args, key) !== undefined);
    if (stray) throw call.keywordSite(stray).error(`give decider or ${stray}, not both`);
    const { decider } = deciding;
    const questions = sortedBy(args.questions, ([id]) => id).map(([id, { question }]) => ({
      id,
      ...question,
    }));
    const reads = questions.flatMap((it) => "optionsFrom" in it ? it.optionsFrom.task : []);
    if (decider.kind === "output") reads.push(decider.task);
    const own = { kind: "route", questions, needs: NEEDS[decider.kind], ...deciding } as const;
    const value = addTask(args, own, call, compilation, reads);
    value.questions = new Map(args.questions);
    return value;
  },
});

function olderDecider(args: OlderKeywords, call: Call, compilation: Compilation): Deciding {
  const { source, min_confidence: minConfidence, files, human, review, timeout } = args;
  const fail = (keyword: string, reason: string) => call.keywordSite(keyword).error(reason);
  if ([source, minConfidence, human || undefined].filter((it) => it !== undefined).length !== 1) {
    throw fail(
      "min_confidence",
      "route() needs exactly one of output(), model() and human() as its decider",
    );
  }
  if (files?.length && minConfidence === undefined) {
    throw fail("files", "files needs min_confidence: only a model reads them");
  }
  if (human) return byPerson({ review, timeout }, call, compilation);
  const stray = review === undefined ? timeout !== undefined && "timeout" : "review";
  if (stray) throw fail(stray, `${stray} needs decider = human()`);
  if (source !== undefined) return { decider: { kind: "output", task: source } };
  return { decider: { kind: "model", minConfidence: minConfidence!, files: files ?? [] } };
}

function byPerson(
  { review: path, timeout }: Pick<OlderKeywords, "review" | "timeout">,
  call: Call,
  { files }: Compilation,
): Deciding {
  const review = path === undefined ? path : at(call, "review", () => files.embed(path, call.site));
  return { decider: { kind: "human", review }, timeoutSecs: timeout };
}

const output = define({
  name: "output",
  doc: "For `decider`: a task answers, with a field for each question.",
  positional: "task",
  keywords: { task: required(t.taskName, "The task whose output holds the answers.") },
  build: ({ task }) => new SettingValue<Deciding>("output", { decider: { kind: "output", task } }),
});

const model = define({
  name: "model",
  doc: "For `decider`: a decision model answers.",
  keywords: {
    min_confidence: required(t.number, "Below this, the answer is `uncertain`."),
    files: preset(t.listOf(t.text), [], "Dependencies' JSON files to show the model."),
  },
  build: ({ min_confidence: minConfidence, files }) =>
    new SettingValue<Deciding>("model", { decider: { kind: "model", minConfidence, files } }),
});

const human = define({
  name: "human",
  doc: "For `decider`: a person answers, and the run waits for that at no cost.",
  keywords: {
    review: optional(t.text, "The pack path of a Jinja template: Markdown to show the person."),
    timeout: optional(t.duration, "After this the answers are `uncertain`. By default, never."),
  },
  build: (args, ...context) => new SettingValue("human", byPerson(args, ...context)),
});

const pick = define({
  name: "pick",
  doc: "A question for a person: which of a list's strings. Its answer is a list, for `each`.",
  keywords: {
    ...ASK,
    source: required(t.field, "A task's list of strings."),
    ...MULTIPLE,
  },
  build: ({ ask, source, multiple }, call) =>
    new QuestionValue(
      { instructions: ask, drop: [], type: "pick", optionsFrom: source.ref, multiple },
      call,
    ),
});

const choice = define({
  name: "choice",
  doc: "A question whose answer is one of several labels.",
  keywords: {
    ...ASK,
    options: required(
      t.either(labels, t.field, "list, dict or task.field"),
      "Two or more labels, labels with descriptions, or a dependency's field.",
    ),
    ...MULTIPLE,
    ...DROP,
  },
  build: ({ ask: instructions, options, multiple, drop }, call) =>
    new QuestionValue(
      options instanceof FieldValue
        ? { instructions, drop, type: "dynamic_choice", optionsFrom: options.ref, multiple }
        : { instructions, drop, type: "choice", options, multiple },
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

export const ROUTES = [route, output, model, human, choice, noul, score, pick];
