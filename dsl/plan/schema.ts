// JSON Schemas in packs. The validator is heavy, so it loads only when a schema is compiled.

import type { ErrorObject } from "ajv";
import { explained, messageOf, UserError } from "../errors.ts";
import { isObject, type Json, own } from "../json.ts";
import { refuse } from "./rule_error.ts";
import type { Task, Workflow } from "./types.ts";

export const DRAFT = "https://json-schema.org/draft/2020-12/schema";
const SHOWN_ERRORS = 3;

/** The checks that need no validator: it is JSON, it is a schema, and of the one draft we read. */
export function parseSchema(text: string): Json {
  const schema: Json = explained("the schema is not valid JSON", () => JSON.parse(text));
  if (typeof schema === "boolean") return schema;
  if (!isObject(schema)) throw new UserError("a schema must be a JSON object");
  const draft = own(schema, "$schema") ?? DRAFT;
  if (draft === DRAFT || draft === `${DRAFT}#`) return schema;
  throw new UserError(`$schema must be "${DRAFT}", not ${JSON.stringify(draft)}`);
}

/** A check that gives up to three errors, by instance path. They never quote the value. */
export async function compileSchema(text: string): Promise<(value: Json) => string[]> {
  const schema = parseSchema(text) as boolean | object;
  const { Ajv2020 } = (await import("ajv/dist/2020.js")).default;
  const ajv = new Ajv2020({
    allErrors: true,
    strict: false,
    validateFormats: false,
    ownProperties: true,
    logger: false,
  });
  try {
    // `$async` is the validator's own keyword, and would turn every verdict into a promise.
    const validate = ajv.compile(isObject(schema) ? { ...schema, $async: false } : schema);
    // The round trip turns integers that were kept as digits into numbers.
    return (value) =>
      validate(JSON.parse(JSON.stringify(value)))
        ? []
        : [...new Set(validate.errors!.map(describe))].slice(0, SHOWN_ERRORS);
  } catch (error) {
    const ref = (error as { missingRef?: string }).missingRef;
    throw new UserError(
      ref === undefined
        ? `not a valid JSON Schema: ${messageOf(error).replace(/^schema is invalid: /, "")}`
        : `$ref ${JSON.stringify(ref)} is not in this schema, and remote schemas are not fetched`,
    );
  }
}

function describe({ instancePath, message, params }: ErrorObject): string {
  const allowed = params.allowedValues ? ` ${JSON.stringify(params.allowedValues)}` : "";
  const extra = params.additionalProperty ?? params.unevaluatedProperty;
  const key = extra === undefined ? "" : ` (${JSON.stringify(String(extra).slice(0, 64))})`;
  return `${instancePath || "/"} ${message}${allowed}${key}`;
}

/** Every schema that a task embeds, with the key it is under. */
export function embeddedSchemas(task: Task): { key: string; of: string; schema: string }[] {
  return [
    ...task.emits.flatMap(({ field, type }) =>
      typeof type === "object" && "schema" in type ? [{ key: "emits", of: field, ...type }] : []
    ),
    ...task.emitsFiles.flatMap(({ path, schema }) =>
      schema === undefined ? [] : [{ key: "emits_files", of: path, schema }]
    ),
  ];
}

/** Compiles every schema of a hand-written plan, which `validateWorkflow` cannot wait for. */
export async function checkSchemas(workflow: Workflow): Promise<void> {
  const checked = new Set<string>();
  for (const task of workflow.tasks) {
    for (const { key, of, schema } of embeddedSchemas(task)) {
      if (checked.has(schema)) continue;
      checked.add(schema);
      await compileSchema(schema).catch((error) => refuse(task, key, `${of}: ${messageOf(error)}`));
    }
  }
}
