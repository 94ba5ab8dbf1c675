import assert from "node:assert/strict";
import { parseJson } from "../../../dsl/json.ts";
import { compileSchema } from "../../../dsl/plan/mod.ts";
import { isKeyList, isNumeric, listedValues } from "../../../dsl/plan/proofs.ts";

const typed = (schema) => ({ schema: JSON.stringify(schema) });
const list = (items, more) => ({ type: "array", items, ...more });
const string = { type: "string" };

Deno.test("A schema gives up to three errors by path, without the value", async () => {
  const check = await compileSchema(JSON.stringify(list({ type: "integer" })));
  assert.deepEqual(check(parseJson("[1, 12345678901234567890]")), []);
  assert.deepEqual(
    check(["secret", 1, "b", "c", "d"]),
    ["/0", "/2", "/3"].map((at) => `${at} must be integer`),
  );
});

Deno.test("T3: a required property named constructor is not found on the prototype", async () => {
  assert.equal((await compileSchema('{"required": ["constructor"]}'))({}).length, 1);
});

Deno.test("A list of keys is proved through references, branches and literals", () => {
  for (
    const schema of [
      list({ type: ["string", "integer"] }),
      list({ anyOf: [{ const: 1 }, { enum: ["a"] }] }),
      list({ $ref: "#/$defs/a~1b" }, { $defs: { "a/b": string } }),
      list(false, { prefixItems: [string] }),
      { allOf: [{ type: "array" }, { items: string }] },
      { oneOf: [list(string), { const: ["a", 2] }] },
    ]
  ) assert.ok(isKeyList(typed(schema)), JSON.stringify(schema));
});

Deno.test("What a schema does not prove is refused", () => {
  for (
    const schema of [
      true,
      { items: string },
      { type: "array" },
      { type: "array", prefixItems: [string] },
      list(string, { prefixItems: [{ type: "null" }] }),
      list(string, { type: ["array", "null"] }),
      list({ anyOf: [string, { const: 1.5 }] }),
      { $ref: "#" },
    ]
  ) assert.ok(!isKeyList(typed(schema)), JSON.stringify(schema));
  assert.ok(!isNumeric(typed({ minimum: 0 })));
});

Deno.test("A schema's possible values are narrowed by allOf and widened by anyOf", () => {
  const schema = {
    allOf: [{ enum: ["a", "b", "c"] }, { anyOf: [{ const: "a" }, { enum: ["c", "d"] }] }],
  };
  assert.deepEqual(listedValues(typed(schema)), ["a", "c"]);
  assert.equal(listedValues(typed({ anyOf: [{ const: "a" }, string] })), undefined);
});
