// An operation's input as JSON Schema, for the interfaces that describe it, and what is wrong
// with one, in the words of a person who fills in a form.

import * as z from "zod";

import { plural } from "../../../engine/base/text/format.ts";

export type Schema = z.core.JSONSchema.JSONSchema;

export interface Field {
  name: string;
  /** `writeOnly` marks a secret. */
  schema: Schema;
  required: boolean;
}

const TYPES: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "an object of names and values",
};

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

/** A schema's own message outranks these. */
export function plainWords(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return "is required";
  switch (issue.code) {
    case "invalid_type":
      return `must be ${TYPES[issue.expected] ?? issue.expected}`;
    case "too_small":
      if (issue.origin !== "number" && issue.minimum === 1) return "must not be empty";
      return bound(issue.inclusive ? "at least" : "above", issue.minimum, issue.origin);
    case "too_big":
      return bound(issue.inclusive ? "at most" : "below", issue.maximum, issue.origin);
    case "invalid_value":
      return `must be ${issue.values.length > 1 ? "one of " : ""}${issue.values.join(", ")}`;
    case "invalid_format":
      return issue.format === "regex"
        ? "is not in the right form"
        : `must be a valid ${issue.format}`;
    case "unrecognized_keys":
      return `there is no field ${issue.keys.map((key) => JSON.stringify(key)).join(" or ")}`;
  }
}

function bound(relation: string, limit: number | bigint, origin: string): string {
  const unit = { string: "character", array: "item" }[origin];
  return unit
    ? `must have ${relation} ${plural(Number(limit), unit)}`
    : `must be ${relation} ${limit}`;
}
