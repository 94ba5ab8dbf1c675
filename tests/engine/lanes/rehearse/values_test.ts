import assert from "node:assert/strict";
import { FIELD_TYPES } from "../../../../dsl/plan/mod.ts";
import { firstThatFits, sampleValues } from "../../../../engine/lanes/rehearse/values.ts";
import { rehearsed } from "./support.ts";

const SCHEMAS = [
  true,
  { type: "null" },
  { type: "integer", exclusiveMinimum: 10, multipleOf: 7 },
  { type: "number", exclusiveMinimum: 0, exclusiveMaximum: 0.1 },
  { type: "number", minimum: 2.5, maximum: 2.5 },
  { type: "integer", maximum: -3 },
  { type: "string", pattern: "^CVE-\\d{4}-\\d+$" },
  { type: "string", minLength: 20 },
  { type: "array", minItems: 3, uniqueItems: true, items: { type: "string", maxLength: 2 } },
  { prefixItems: [{ const: 1 }, { type: "boolean" }], items: false, minItems: 2 },
  { type: "array", contains: { const: "x" } },
  { oneOf: [{ type: "string", maxLength: 0, minLength: 1 }, { type: "integer" }] },
  { enum: ["a", "b"], not: { const: "a" } },
  { type: "object", minProperties: 2, additionalProperties: { type: "integer" } },
  { allOf: [{ required: ["a"] }, { required: ["b"], properties: { a: { type: "boolean" } } }] },
  { type: "object", required: ["__proto__", "1"] },
  {
    $ref: "#/$defs/tree",
    $defs: {
      tree: {
        type: "object",
        required: ["kids"],
        properties: { kids: { type: "array", items: { $ref: "#/$defs/tree" } } },
      },
    },
  },
];

Deno.test("a value is found for every field type and for common schemas", async () => {
  const schemas = SCHEMAS.map((schema) => ({ schema: JSON.stringify(schema) }));
  for (const type of [...FIELD_TYPES, ["x", "y"], ...schemas]) {
    const value = await firstThatFits(type, sampleValues(type));
    assert.notEqual(value, undefined, JSON.stringify(type));
  }
});

Deno.test("a list that cannot be made up draws a warning, and makes no task unreachable", async () => {
  const schema = { type: "array", minItems: 2, items: { type: "string", pattern: "^[a-z]$" } };
  const rehearsal = await rehearsed(
    `
    s = cmd("s", emits = {"ids": schema_file("ids.json")})
    ask("each", s, over = s.ids, max_fanout = 5)`,
    { files: { "ids.json": JSON.stringify({ ...schema, uniqueItems: true }) } },
  );
  assert.match(rehearsal.warnings[0], /found no value for s\.ids/);
  assert.deepEqual([rehearsal.unreachable, rehearsal.paidTurns.most], [[], 15]);
});
