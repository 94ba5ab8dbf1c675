// What carries over from the config.yaml of an OpenEvolve or SkyDiscover task. The rest of it tunes
// their search, and is passed over.

import { statSync } from "node:fs";
import { dirname, join } from "node:path";
import { parse } from "yaml";
import * as z from "zod/mini";
import english from "zod/v4/locales/en.js";
import { messageOf, UserError } from "../../../../dsl/errors.ts";
import type { JsonObject } from "../../../../dsl/json.ts";
import type { Env } from "../../../base/env.ts";
import { providerAt, PROVIDERS } from "../../../base/inference/providers.ts";
import { readProse } from "../../prose_file.ts";
import type { Endpoint } from "../propose.ts";

const [text, number] = [z.nullish(z.string()), z.nullish(z.number())];
const server = { api_base: text, api_key: text, temperature: number, max_tokens: number };
const schema = z.object({
  max_iterations: number,
  llm: z.nullish(z.object({
    ...server,
    name: text,
    primary_model: text,
    primary_model_weight: number,
    secondary_model: text,
    secondary_model_weight: number,
    models: z.nullish(z.array(z.object({ ...server, name: z.string(), weight: number }))),
  })),
  prompt: z.nullish(z.object({ system_message: text })),
  database: z.nullish(z.object({ feature_dimensions: z.nullish(z.array(z.string())) })),
  evaluator: z.nullish(z.object({
    timeout: number,
    cascade_evaluation: z.nullish(z.boolean()),
    cascade_thresholds: z.nullish(z.array(z.number())),
    evaluator_args: z.nullish(z.record(z.string(), z.unknown())),
  })),
});
type Llm = NonNullable<z.infer<typeof schema>["llm"]>;

export interface TaskConfig {
  goal?: string;
  iterations?: number;
  timeoutSecs?: number;
  /** What `evaluate_stage1` must reach. Absent if the task turns its stages off. */
  threshold?: number;
  arguments: JsonObject;
  /** Metrics that describe a program, and do not score it. */
  features: string[];
  /** By model, the one of most weight first. */
  endpoints: Map<string, Endpoint>;
  /** Keys that the file spells out, by the variable that `endpoints` name for each. */
  keys: Env;
}

const USUAL_THRESHOLD = 0.5;
/** SkyDiscover's prefixes for servers of one's own. */
const OWN_SERVER = /^(ollama|vllm|huggingface|azure)\//;

export function readTaskConfig(path: string | undefined, env: Env): TaskConfig {
  const { max_iterations, llm, prompt, database, evaluator } = path
    ? parsed(path)
    : schema.parse({});
  const keys: Env = {};
  return {
    goal: path && readGoal(prompt?.system_message?.trim(), dirname(path)),
    iterations: max_iterations ?? undefined,
    timeoutSecs: evaluator?.timeout ?? undefined,
    threshold: evaluator?.cascade_evaluation === false
      ? undefined
      : evaluator?.cascade_thresholds?.[0] ?? USUAL_THRESHOLD,
    arguments: (evaluator?.evaluator_args ?? {}) as JsonObject,
    features: database?.feature_dimensions ?? [],
    endpoints: new Map(listModels(llm ?? {}).map((model) => modelEndpoint(model, llm!, env, keys))),
    keys,
  };
}

function parsed(path: string): z.infer<typeof schema> {
  const source = readProse(path, "--config");
  let value: unknown;
  try {
    // As Python reads it: `no` is false, `<<` merges, and a repeated key is no error.
    const options = { version: "1.1", uniqueKeys: false, prettyErrors: false } as const;
    value = parse(source, { ...options, logLevel: "error" }) ?? {};
  } catch (error) {
    const line = source.slice(0, (error as { pos?: number[] }).pos?.[0]).split("\n").length;
    throw new UserError(`${path}:${line}: this is not YAML: ${messageOf(error)}`);
  }
  const { data, error } = schema.safeParse(value, { error: english().localeError });
  if (data) return data;
  const [{ path: key, message }] = error.issues;
  throw new UserError(`${path}: ${key.join(".") || "its top"}: ${message}`);
}

/** One word is the name of a file, or of a template that says nothing of the task. */
function readGoal(message: string | undefined, dir: string): string | undefined {
  if (!message || /\s/.test(message) || message.length > 200) return message || undefined;
  const file = join(dir, message);
  const isFile = statSync(file, { throwIfNoEntry: false })?.isFile();
  return isFile ? readProse(file, "prompt.system_message").trim() : undefined;
}

function listModels(llm: Llm): NonNullable<Llm["models"]> {
  const all = [
    ...llm.models ?? [],
    { name: llm.primary_model ?? "", weight: llm.primary_model_weight },
    { name: llm.secondary_model ?? "", weight: llm.secondary_model_weight ?? 0.2 },
  ].filter(({ name, weight }) => name && weight !== 0);
  if (all.length === 0 && llm.name) return [{ name: llm.name }];
  return all.sort((a, b) => (b.weight ?? 1) - (a.weight ?? 1));
}

function modelEndpoint(
  model: NonNullable<Llm["models"]>[number],
  llm: Llm,
  env: Env,
  keys: Env,
): [string, Endpoint] {
  const base = model.api_base ?? llm.api_base ?? env.OPENAI_API_BASE;
  const url = base?.replace(/\$\{(\w+)\}/g, (whole, name) => env[name] ?? whole) || undefined;
  const key = model.api_key ?? llm.api_key;
  let key_env = /^\$\{(\w+)\}$/.exec(key ?? "")?.[1];
  if (key && !key_env) keys[key_env = `TASK_${Object.keys(keys).length + 1}_API_KEY`] = key;
  // Their tasks expect this one variable to hold the key, whichever server it is for.
  if (url && env.OPENAI_API_KEY && !hasOwnKey(url, env)) key_env ??= "OPENAI_API_KEY";
  const name = url
    ? model.name.replace(OWN_SERVER, "").replace(/^gemini\//, "")
    : model.name.replace(/^gemini\//, "google/");
  return [name, {
    url,
    key_env,
    max_tokens: model.max_tokens ?? llm.max_tokens ?? undefined,
    temperature: model.temperature ?? llm.temperature ?? undefined,
  }];
}

function hasOwnKey(url: string, env: Env): boolean {
  return URL.canParse(url) && Boolean(env[PROVIDERS[providerAt(url) ?? ""]?.keyEnv]);
}
