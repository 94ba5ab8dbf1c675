// A route: answers its questions from a dependency's output, or asks a decision model.

import { fieldOf, isObject, type Json, objectOf, own } from "../../../../dsl/json.ts";
import {
  labelsOf,
  type Option,
  type Question,
  type RouteTask,
  UNCERTAIN,
} from "../../../../dsl/plan/mod.ts";
import type { Job, Outcome } from "../../executor/mod.ts";
import { clip } from "../../../base/text/format.ts";
import type { Host } from "../host.ts";
import { failed, passed } from "../outcomes.ts";
import { type Asked, BadDecision, type Distribution, recordAnswer } from "./answers.ts";
import { askModel } from "./model.ts";
import { inputField } from "../fields.ts";

export async function runRoute(task: RouteTask, job: Job, host: Host): Promise<Outcome> {
  try {
    const { decider } = task;
    const asked = task.questions.map((question) => withOptions(question, job));
    if (decider.kind === "human") {
      return await (await import("./gate.ts")).runGate(task, asked, job, host);
    }
    return decider.kind === "model"
      ? await askModel(asked, decider, job, host)
      : passed(objectOf(asked.map((each) => {
        const distribution = readSource(each, decider.task, job);
        return [each.question.id, recordAnswer(each, distribution)];
      })));
  } catch (error) {
    if (error instanceof BadDecision) return failed(error.message);
    throw error;
  }
}

function withOptions(question: Question, job: Job): Asked {
  switch (question.type) {
    case "noul":
      return { question, options: labelsOf(question).map((label) => ({ label })) };
    case "choice":
      return { question, options: question.options };
    case "score":
      return { question, options: question.levels };
    case "dynamic_choice":
    case "pick": {
      const { task, field } = question.optionsFrom;
      const read = question.type === "pick" ? pickOptions : dynamicOptions;
      return { question, options: read(ownValue(job, task, field), `${task}.${field}`) };
    }
  }
}

function readSource({ question, options }: Asked, source: string, job: Job): Distribution {
  const value = ownValue(job, source, question.id);
  const where = `${source}.${question.id}`;
  if (value === undefined || value === null) {
    throw new BadDecision(`${where} gives no answer${job.id.key ? ` for ${job.id.key}` : ""}`);
  }
  const label = typeof value === "boolean" && question.type !== "score"
    ? value ? "yes" : "no"
    : value;
  if (label === UNCERTAIN) return new Map();
  const option = options.find((option) => option.label === label);
  if (option) return new Map([[option.label, 1]]);
  const declared = options.map(({ label }) => label).join(", ");
  throw new BadDecision(
    `${where} is ${clip(JSON.stringify(value), 80)}, which is not one of ${declared}`,
  );
}

/** A dependency's field. On a mapped route, an object there is keyed by item. */
export function ownValue(job: Job, producer: string, field: string): Json | undefined {
  const value = inputField(job, producer, field);
  return job.id.key !== undefined && isObject(value) ? own(value, job.id.key) : value;
}

const MAX_OPTIONS = 64;

/** The options that a dependency emitted: labels, or `{value, description}`. The first repeat wins. */
export function dynamicOptions(list: Json | undefined, where: string): Option[] {
  if (!Array.isArray(list)) throw new BadDecision(`${where} gives no list of options`);
  const options = new Map<string, Option>();
  for (const entry of list) {
    const label = typeof entry === "string" ? entry : fieldOf(entry, "value");
    const description = fieldOf(entry, "description") ?? "";
    const usable = typeof label === "string" && /^\w{1,64}$/.test(label) && label !== UNCERTAIN;
    if (!usable || typeof description !== "string") {
      const shown = clip(JSON.stringify(entry), 80);
      throw new BadDecision(
        `${where} holds ${shown}; an option is a label of letters, digits ` +
          `and _ other than "${UNCERTAIN}", or {"value": label, "description": text}`,
      );
    }
    if (!options.has(label)) options.set(label, description ? { label, description } : { label });
  }
  if (options.size < 2 || options.size > MAX_OPTIONS) {
    throw new BadDecision(
      `${where} must give 2 to ${MAX_OPTIONS} options, and gives ${options.size}`,
    );
  }
  return [...options.values()];
}

function pickOptions(list: Json | undefined, where: string): Option[] {
  if (Array.isArray(list) && list.length > 0 && list.every((it) => typeof it === "string")) {
    return [...new Set(list)].map((label) => ({ label }));
  }
  const shown = clip(JSON.stringify(list ?? null), 80);
  throw new BadDecision(`${where} must give one or more strings to pick from, and is ${shown}`);
}
