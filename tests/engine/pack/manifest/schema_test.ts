import assert from "node:assert/strict";
import { Ajv } from "ajv";
import { parse } from "smol-toml";
import { manifestJsonSchema } from "../../../../engine/pack/manifest/json_schema.ts";
import { read } from "../../../../scripts/docs/pages.ts";
import { load } from "./support.ts";

Deno.test("the JSON Schema accepts good manifests and refuses bad keys and values", () => {
  const check = new Ajv({ allowUnionTypes: true }).compile(manifestJsonSchema());
  const everything = Deno.readTextFileSync(new URL("everything.toml", import.meta.url));
  for (const good of [everything, "[agent]", '[agent]\n[deploy.web]\ndeploy_name = "w"']) {
    assert.ok(check(parse(good)), JSON.stringify(check.errors));
  }
  for (const bad of ["modle = 1", 'harness = "x"', "env.A = 1", "prices.m.input = 1", "[mcp.Db]"]) {
    assert.equal(check(parse(`[agent]\n${bad}`)), false, bad);
  }
});

Deno.test("every key in the JSON Schema has a description", () => {
  let keys = 0;
  JSON.stringify(manifestJsonSchema(), (name, value) => {
    for (const [key, schema] of name === "properties" ? Object.entries(value) : []) {
      assert.equal(typeof schema.description, "string", key);
      keys++;
    }
    return value;
  });
  assert.ok(keys > 150);
});

Deno.test("the manual's example loads", async () => {
  const page = read("docs/manifest.md");
  assert.equal((await load(/```toml\n([^`]*)/.exec(page)[1])).judge.direction, "lower");
});
