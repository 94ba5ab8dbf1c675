// An operation's input as JSON Schema, for the interfaces that describe it.

import * as z from "zod";

export type Schema = z.core.JSONSchema.JSONSchema;

export interface Field {
  name: string;
  /** `writeOnly` marks a secret. */
  schema: Schema;
  required: boolean;
}

export function inputFields({ input }: { input: z.ZodType }): Field[] {
  const { properties = {}, required = [] } = z.toJSONSchema(input, {
    io: "input",
    unrepresentable: "any",
  });
  return Object.entries(properties).map(([name, schema]) => ({
    name,
    schema: schema as Schema,
    required: required.includes(name),
  }));
}

export function objectSchema(fields: Field[]) {
  return {
    type: "object" as const,
    properties: Object.fromEntries(fields.map(({ name, schema }) => [name, schema])),
    required: fields.filter((field) => field.required).map(({ name }) => name),
    additionalProperties: false,
  };
}
