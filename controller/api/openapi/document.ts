// The operation table as an OpenAPI 3.1 document.

import { VERSION } from "../../../engine/base/version.ts";
import { type Field, inputFields, objectSchema } from "../operations/fields.ts";
import { type Operation, pathFields, usesQuery } from "../operations/operation.ts";

const TEXT = { type: "string" };
const JSON_TYPE = "application/json";

const ERROR = {
  type: "object",
  required: ["error"],
  properties: {
    error: TEXT,
    fields: {
      type: "array",
      description: "With 422: what is wrong with each field",
      items: {
        type: "object",
        required: ["field", "message"],
        properties: { field: TEXT, message: TEXT },
      },
    },
    rule: { ...TEXT, description: "With 403: the rule that decided" },
    limit_bytes: { type: "integer", description: "With 413" },
  },
};

const REFUSAL = {
  description: "A refusal",
  content: { [JSON_TYPE]: { schema: { $ref: "#/components/schemas/Error" } } },
};

export function openApiDocument(operations: Operation[]): Record<string, unknown> {
  const paths: Record<string, Record<string, unknown>> = {};
  for (const entry of operations) {
    (paths[`/api${entry.path}`] ??= {})[entry.method.toLowerCase()] = describe(entry);
  }
  return {
    openapi: "3.1.0",
    info: { title: "Crucible controller", version: VERSION },
    security: [{ bearer: [] }],
    paths,
    components: {
      securitySchemes: { bearer: { type: "http", scheme: "bearer", description: "An API key" } },
      schemas: { Error: ERROR },
      responses: { Refusal: REFUSAL },
    },
  };
}

function describe(entry: Operation): Record<string, unknown> {
  const fields = inputFields(entry);
  const inPath = fields.filter(({ name }) => pathFields(entry).includes(name));
  const others = fields.filter((field) => !inPath.includes(field));
  const headers = others.flatMap((field) => {
    const name = entry.headers?.[field.name];
    return name ? { ...field, name, required: false } : [];
  });
  return {
    operationId: entry.name,
    summary: entry.summary,
    tags: [entry.action.split(":")[0]],
    "x-action": entry.action,
    parameters: [
      ...inPath.map((field) => parameter({ ...field, required: true }, "path")),
      ...usesQuery(entry) ? others.map((field) => parameter(field, "query")) : [],
      ...headers.map((field) => parameter(field, "header")),
    ],
    requestBody: requestBody(entry, others),
    responses: {
      [entry.status ?? 200]: {
        description: "Success",
        content: { [entry.produces ?? JSON_TYPE]: {} },
      },
      default: { $ref: "#/components/responses/Refusal" },
    },
  };
}

function parameter({ name, schema, required }: Field, place: string): Record<string, unknown> {
  return { name, in: place, required, description: schema.description, schema };
}

function requestBody(entry: Operation, fields: Field[]): Record<string, unknown> | undefined {
  if (entry.upload) {
    const description = `At most ${entry.upload.limitBytes} bytes`;
    return { required: true, description, content: { [entry.upload.type]: {} } };
  }
  if (usesQuery(entry) || fields.length === 0) return;
  return {
    required: fields.some((field) => field.required),
    content: { [JSON_TYPE]: { schema: objectSchema(fields) } },
  };
}
