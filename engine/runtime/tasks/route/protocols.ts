// The two decision APIs on the wire.

import { fieldOf, isObject, type Json, type JsonObject, objectOf } from "../../../../dsl/json.ts";
import type { DecisionBinding } from "../../../base/inference/mod.ts";
import { type Asked, BadDecision, type Distribution, tidy } from "./answers.ts";

export interface Protocol {
  defaultUrl?: string;
  scoreAskedAs: "choice" | "score";
  request(model: string, state: JsonObject, asked: Asked[]): unknown;
  /** The reply's answers, each with the id of its question. */
  answers(reply: Json): [Json | undefined, Json][];
  distribution(asked: Asked, answer: Json | undefined): Distribution;
}

const systemOne: Protocol = {
  scoreAskedAs: "choice",
  request: (model, state, asked) => ({
    model,
    state,
    questions: objectOf(asked.map(({ question: { id, type, instructions }, options }) => {
      const criteria = objectOf(
        options.map(({ label, description }) => [label, description ?? null]),
      );
      return [
        id,
        type === "noul" ? { type, instructions } : { type: "choice", instructions, criteria },
      ];
    })),
  }),
  answers(reply) {
    const answers = fieldOf(reply, "answers");
    if (!isObject(answers)) throw new BadDecision(`the reply has no "answers" object`);
    return Object.entries(answers);
  },
  distribution(asked, answer) {
    if (answer === undefined || answer === null) throw bad(asked, "was not answered");
    const isNoul = asked.question.type === "noul";
    expectType(asked, answer, isNoul ? "noul" : "choice");
    if (isNoul) return yesOrNo(asked, fieldOf(answer, "noul"));
    const probabilities = fieldOf(answer, "probabilities");
    if (!isObject(probabilities)) throw bad(asked, `has no "probabilities" object`);
    return overLabels(asked, Object.entries(probabilities));
  },
};

const OPENAI_TYPES = {
  noul: "predicate",
  choice: "choice",
  dynamic_choice: "choice",
  pick: "choice",
  score: "score",
};

const decisions: Protocol = {
  defaultUrl: "https://api.openai.com/v1/decisions",
  scoreAskedAs: "score",
  request: (model, state, asked) => ({
    model,
    input: JSON.stringify(state),
    questions: asked.map(({ question, options }) => {
      const type = OPENAI_TYPES[question.type];
      const head = { type, name: question.id, instructions: question.instructions };
      if (type === "predicate") return head;
      if (type === "score") return { ...head, levels: options };
      return {
        ...head,
        choices: options.map(({ label, description }) => ({ value: label, description })),
      };
    }),
  }),
  answers(reply) {
    const answers = fieldOf(reply, "answers");
    if (!Array.isArray(answers)) throw new BadDecision(`the reply has no "answers" list`);
    return answers.map((answer) => [fieldOf(answer, "name"), answer]);
  },
  distribution(asked, answer) {
    if (answer === undefined || fieldOf(answer, "type") === "refusal") return new Map();
    const type = OPENAI_TYPES[asked.question.type];
    expectType(asked, answer, type);
    if (type === "predicate") return yesOrNo(asked, fieldOf(answer, "probability"));
    const probabilities = fieldOf(answer, "probabilities");
    if (!Array.isArray(probabilities)) throw bad(asked, `has no "probabilities" list`);
    const labelKey = type === "score" ? "label" : "value";
    return overLabels(
      asked,
      probabilities.map((entry) => [fieldOf(entry, labelKey), fieldOf(entry, "probability")]),
    );
  },
};

export const PROTOCOLS: Record<DecisionBinding["protocol"], Protocol> = {
  system_one: systemOne,
  decisions,
};

/** One distribution for each question asked, in order. */
export function readReply(protocol: Protocol, reply: Json, asked: Asked[]): Distribution[] {
  const ids = asked.map(({ question }) => question.id);
  const answers = byName(protocol.answers(reply), ids, "the reply has the question");
  return asked.map((each) => protocol.distribution(each, answers.get(each.question.id)));
}

function byName<T>(
  entries: [Json | undefined, T][],
  names: string[],
  subject: string,
): Map<string, T> {
  const found = new Map<string, T>();
  for (const [given, value] of entries) {
    const name = names.find((name) => name === given);
    const shown = `${subject} ${JSON.stringify(given)}`;
    if (name === undefined) throw new BadDecision(`${shown}, which was not declared`);
    if (found.has(name)) throw new BadDecision(`${shown} twice`);
    found.set(name, value);
  }
  return found;
}

function overLabels(asked: Asked, entries: [Json | undefined, Json | undefined][]): Distribution {
  const labels = asked.options.map(({ label }) => label);
  const given = byName(entries, labels, `the answer to "${asked.question.id}" has the label`);
  return new Map(labels.map((label) => {
    if (!given.has(label)) throw bad(asked, `has no probability for "${label}"`);
    return [label, probability(asked, given.get(label))];
  }));
}

function yesOrNo(asked: Asked, value: Json | undefined): Distribution {
  const yes = probability(asked, value);
  return new Map([["yes", yes], ["no", tidy(1 - yes)]]);
}

function probability(asked: Asked, value: Json | undefined): number {
  if (typeof value === "number" && value >= 0 && value <= 1) return value;
  throw bad(
    asked,
    `has the probability ${JSON.stringify(value)}, which is not a number from 0 to 1`,
  );
}

function expectType(asked: Asked, answer: Json, wanted: string): void {
  const type = fieldOf(answer, "type");
  if (type !== wanted) throw bad(asked, `was answered as ${JSON.stringify(type)}, not "${wanted}"`);
}

function bad({ question }: Asked, problem: string): BadDecision {
  return new BadDecision(`the question "${question.id}" ${problem}`);
}
