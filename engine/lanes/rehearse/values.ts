// Values for a declared type.

import type { Json } from "../../../dsl/json.ts";
import type { FieldType } from "../../../dsl/plan/mod.ts";
import { typeProblems } from "../../runtime/tasks/fields.ts";
import { sampleSchema } from "./schema_sample.ts";

const VARIANTS = 8;
const LINK = "https://example.com/";

const SAMPLES: Record<Extract<FieldType, string>, Json> = {
  string: "text",
  integer: 1,
  number: 1,
  boolean: true,
  list: [],
  object: {},
  link: LINK,
  links: [LINK],
};

/** Values that are likely to be of the type, best first. */
export function sampleValues(type: FieldType = "string", minItems?: number): Json[] {
  if (typeof type === "string") return [SAMPLES[type]];
  if (Array.isArray(type)) return type;
  const schema = JSON.parse(type.schema);
  return Array.from({ length: VARIANTS }, (_, variant) => sampleSchema(schema, variant, minItems));
}

export async function firstThatFits(
  type: FieldType | undefined,
  values: Json[],
): Promise<Json | undefined> {
  for (const value of values) {
    if (!type || (await typeProblems("", type, value)).length === 0) return value;
  }
}
