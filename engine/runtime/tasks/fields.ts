// Holds an output to the fields that its task declares.

import {
  fieldOf,
  isObject,
  type Json,
  type JsonObject,
  numberOf,
  objectOf,
} from "../../../dsl/json.ts";
import { compileSchema, type EmittedField, type FieldType } from "../../../dsl/plan/mod.ts";
import { clip } from "../../base/text/format.ts";
import type { Job } from "../executor/mod.ts";

type TypeName = Extract<FieldType, string>;

const TYPES: Record<TypeName, { wanted: string; test(value: Json): boolean }> = {
  string: { wanted: "a string", test: (value) => typeof value === "string" },
  integer: { wanted: "an integer", test: (value) => Number.isInteger(numberOf(value)) },
  number: { wanted: "a finite number", test: (value) => Number.isFinite(numberOf(value)) },
  boolean: { wanted: "true or false", test: (value) => typeof value === "boolean" },
  list: { wanted: "a list", test: Array.isArray },
  object: { wanted: "an object", test: isObject },
  link: { wanted: "an http or https URL", test: isLink },
  links: {
    wanted: "a list of http or https URLs",
    test: (value) => Array.isArray(value) && value.every(isLink),
  },
};

/** By their text, since a fan-out holds every instance to the same one. */
const COMPILED = new Map<string, ReturnType<typeof compileSchema>>();

/** One note for each declared field that is missing or of the wrong type. */
export async function fieldProblems(emits: EmittedField[], output?: Json): Promise<string[]> {
  const problems: string[] = [];
  for (const { field, type } of emits) {
    const value = fieldOf(output, field);
    if (value === undefined) problems.push(`the declared field "${field}" is missing`);
    else if (type) problems.push(...await typeProblems(`the field "${field}"`, type, value));
  }
  return problems;
}

export async function typeProblems(what: string, type: FieldType, value: Json): Promise<string[]> {
  if (typeof type === "string") {
    return TYPES[type].test(value)
      ? []
      : [`${what} must be ${describeType(type)}, not ${shown(value)}`];
  }
  if (Array.isArray(type)) {
    const known = typeof value === "string" && type.includes(value);
    return known ? [] : [`${what} must be ${describeType(type)}, not ${shown(value)}`];
  }
  const errors = (await COMPILED.getOrInsertComputed(type.schema, compileSchema))(value);
  return errors.length === 0 ? [] : [`${what} does not match its schema: ${errors.join("; ")}`];
}

export function describeType(type: FieldType): string {
  if (typeof type === "string") return TYPES[type].wanted;
  if (Array.isArray(type)) return `one of ${type.map((label) => `"${label}"`).join(", ")}`;
  return `JSON that matches the schema ${type.schema}`;
}

/** Only the declared fields of an output: what reports and later runs may read. */
export function declaredFields(emits: EmittedField[], output?: Json): JsonObject {
  return objectOf(emits.flatMap(({ field }) => {
    const value = fieldOf(output, field);
    return value === undefined ? [] : [[field, value] as const];
  }));
}

/** A field of a dependency's output, as the job's inputs hold it. */
export function inputField(
  { task, inputs }: Job,
  producer: string,
  field: string,
): Json | undefined {
  const entry = fieldOf(inputs, producer);
  return fieldOf(task.join === "settled" ? fieldOf(entry, "output") : entry, field);
}

export function emittedLinks(emits: EmittedField[], output?: Json): string[] | undefined {
  const links = emits.filter(({ type }) => type === "link" || type === "links")
    .flatMap(({ field }) => fieldOf(output, field) as string | string[]);
  return links.length > 0 ? links : undefined;
}

function isLink(value: Json): boolean {
  return typeof value === "string" && /^https?:\/\/\S+$/i.test(value) && URL.canParse(value);
}

function shown(value: Json): string {
  if (Array.isArray(value)) return "a list";
  return isObject(value) ? "an object" : clip(JSON.stringify(value), 60);
}
