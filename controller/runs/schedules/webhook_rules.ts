// What a webhook makes of a delivery: CEL expressions that filter it, name it and fill parameters.

import { runInNewContext } from "node:vm";
import { Environment } from "@marcbachmann/cel-js";
import * as z from "zod";
import { messageOf, UserError } from "../../../dsl/errors.ts";
import { objectOf } from "../../../dsl/json.ts";
import type { FieldProblem } from "../../base/errors.ts";
import { paramsInput } from "../launch_input.ts";

/** A member writes the expressions, and they run in the controller's process. */
const TIMEOUT_MS = 1000;

const expression = z.string().min(1).max(4000);

export const expressions = z.strictObject({
  filter: expression.optional().describe("CEL: launch only if this is true"),
  dedupe: expression.optional().describe("CEL: launch once for each value of this"),
  derive: paramsInput.describe("for each parameter that a delivery fills, its CEL").optional(),
});

export type Expressions = z.output<typeof expressions>;

export interface Rules extends Expressions {
  verifier: "path_token" | "hmac_sha256";
  /** Of the signature, in lower case. */
  header?: string;
  max_launches_per_hour: number;
  retention_days: number;
}

/** What an expression can read. */
export interface Received {
  body: unknown;
  headers: Record<string, string>;
  delivery: string;
  received_at: Date;
}

export type Reading = { passes: false } | {
  passes: true;
  dedupe_key?: string;
  params: Record<string, string>;
};

const cel = new Environment().registerVariable("body", "dyn").registerVariable("headers", "map")
  .registerVariable("delivery", "string")
  .registerVariable("received_at", "google.protobuf.Timestamp");

export function expressionProblems({ filter, dedupe, derive = {} }: Expressions): FieldProblem[] {
  const derived = Object.entries(derive).map(([name, text]) => [`derive.${name}`, text]);
  return [["filter", filter], ["dedupe", dedupe], ...derived].flatMap(([field, text]) => {
    if (text === undefined) return [];
    const { error, type } = cel.check(text);
    if (error) return { field: field!, message: firstLine(error) };
    const fits = field !== "filter" || type === "bool" || type === "dyn";
    return fits ? [] : { field, message: `must be true or false, and is a ${type}` };
  });
}

/** Throws a UserError that names the expression which failed. */
export function readDelivery(
  { filter, dedupe, derive = {} }: Expressions,
  received: Received,
): Reading {
  const deadline = Date.now() + TIMEOUT_MS;
  function evaluate(field: string, text: string): string {
    const work = () => asText(cel.evaluate(text, received));
    try {
      return runInNewContext("work()", { work }, { timeout: Math.max(1, deadline - Date.now()) });
    } catch (error) {
      throw new UserError(`${field}: ${firstLine(error)}`);
    }
  }
  const verdict = filter === undefined ? "true" : evaluate("filter", filter);
  if (verdict === "false") return { passes: false };
  if (verdict !== "true") throw new UserError("filter: it gave neither true nor false");
  return {
    passes: true,
    dedupe_key: dedupe && evaluate("dedupe", dedupe),
    params: objectOf(
      Object.entries(derive).map(([name, text]) => [name, evaluate(`derive.${name}`, text)]),
    ),
  };
}

function asText(value: unknown): string {
  if (value === null) throw new UserError("it gave null");
  if (value instanceof Date) return value.toISOString();
  if (typeof value !== "object") return String(value);
  return JSON.stringify(value, (_, part) => typeof part === "bigint" ? Number(part) : part);
}

function firstLine(error: unknown): string {
  return messageOf(error).split("\n")[0];
}
