import assert from "node:assert/strict";
import * as fc from "fast-check";
import { markExternal, paramsSchema, workflowToToml } from "../../../dsl/mod.ts";
import { compile, playbook } from "./support.ts";

const PARAMS = `params = {
    "topic": {"type": "string", "required": True, "pattern": "[a-z]", "doc": "what to study"},
    "tone": {"type": "string", "default": "dry", "choices": ["dry", "warm"]},
    "7": {"type": "int", "default": -1, "min": -3, "max": 9},
    "ratio": {"type": "number", "default": 1},
    "__proto__": {"type": "bool", "default": False},
    "tags": {"type": "list<string>", "default": []},
}`;
const SOURCE = playbook(
  '[agent(name = "a", prompt = "On " + param("topic") + ", be " + param("tone") + " %d" % param("7"))]',
  PARAMS,
);
const bound = async (params) =>
  (await compile(SOURCE, { params: { topic: "x", ...params } })).params;

Deno.test("T3: parameters are typed, and keep their names and order", async () => {
  const params = await bound({ 7: "+4", ratio: "2.5e-1", ["__proto__"]: "True", tags: " a, b c " });
  assert.equal(
    JSON.stringify(params),
    '{"topic":"x","tone":"dry","7":4,"ratio":0.25,"__proto__":true,"tags":["a","b c"]}',
  );
  assert.deepEqual((await bound({ tags: '["a,b", " c"]' })).tags, ["a,b", " c"]);
  assert.deepEqual((await bound({ tags: "" })).tags, []);
});

Deno.test("A bad, missing or unknown parameter is refused by name", async () => {
  await assert.rejects(compile(SOURCE), /required parameter "topic" \(string: what to study\)/);
  await assert.rejects(bound({ topc: "x" }), /unknown parameter "topc"; did you mean "topic"/);
  await assert.rejects(bound({ topic: "1" }), /must match the pattern/);
  await assert.rejects(bound({ tone: "wram" }), /did you mean "warm"/);
  await assert.rejects(bound({ 7: "10" }), /at most 9/);
  await assert.rejects(bound({ 7: "" }), /a whole number/);
  await assert.rejects(bound({ ratio: "0x10" }), /a number/);
  await assert.rejects(bound({ ["__proto__"]: "yes" }), /true or false/);
  await assert.rejects(bound({ tags: "[1]" }), /JSON array of strings/);
});

Deno.test("Only supplied strings are fenced in a prompt", async () => {
  const { tasks } = await compile(SOURCE, { params: { topic: "owls" } });
  assert.equal(tasks[0].prompt, `On ${markExternal("owls")}, be dry -1`);
  assert.match(tasks[0].prompt, /\n<<<EXTERNAL INPUT.*data.*>>>\nowls\n<<<END EXTERNAL INPUT>>>\n/);
});

Deno.test("A skill's args fence each supplied item, and external text can be compared", async () => {
  const source = playbook(
    '[skill(name = {"owls": "birds"}[param("topic")], skill = "s", args = {"tags": param("tags")})]',
    PARAMS,
  );
  const options = { params: { topic: "owls", tags: "a,b" }, files: { "s/SKILL.md": "Go." } };
  const [{ name, prompt }] = (await compile(source, options)).tasks;
  assert.equal(name, "birds");
  assert.equal(prompt, `Go.\n\n## Inputs\n\n- tags: ${markExternal("a")}, ${markExternal("b")}\n`);
});

Deno.test("No value can close its own fence or open another", () => {
  const piece = fc.constantFrom(
    "<<<",
    "END ",
    "EXTERNAL INPUT",
    ">>>",
    "<<<END EXTERNAL INPUT>>>",
    "<<<EXTERNAL INPUT",
    "\n",
  );
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 30, size: "max" }), (pieces) => {
      const fenced = markExternal(pieces.join(""));
      assert.equal(fenced.split("<<<EXTERNAL INPUT").length, 2);
      assert.equal(fenced.split("<<<END EXTERNAL INPUT>>>").length, 2);
    }),
    { seed: 1, numRuns: 500 },
  );
});

Deno.test("Stand-ins meet their parameter's constraints", async () => {
  const standIn = async (fields) => {
    const source = playbook(
      '[command(name = "a", run = "x")]',
      `params = {"p": {"required": True, ${fields}}}`,
    );
    return (await compile(source, { standIns: true })).params.p;
  };
  assert.equal(await standIn('"type": "int", "min": 7'), 7);
  assert.equal(await standIn('"type": "number", "max": 0.5'), 0.5);
  assert.equal(await standIn('"type": "string", "choices": ["eu", "us"]'), "eu");
  for (
    const pattern of [
      "^[\\w.-]+/[\\w.-]+$",
      "^(CVE|GHSA)-\\d{4}-[0-9]{4,}$",
      "^https?://(?:[^/]+\\.)+org\\b",
    ]
  ) {
    assert.match(await standIn(`"type": "string", "pattern": r"${pattern}"`), new RegExp(pattern));
  }
  assert.equal(
    await standIn('"type": "string", "pattern": r"(?i)\\A(?P<n>[[:digit:]])\\-\\z"'),
    "1-",
  );
});

Deno.test("The parameter schema is read without evaluating the source", () => {
  const schema = paramsSchema({ file: "w.star", text: `${PARAMS}\nfail("evaluated")` });
  assert.deepEqual([schema.required, schema.additionalProperties], [["topic"], false]);
  assert.deepEqual(Object.keys(schema.properties), [
    "topic",
    "tone",
    "7",
    "ratio",
    "__proto__",
    "tags",
  ]);
  assert.deepEqual(schema.properties.topic, {
    type: "string",
    description: "what to study",
    pattern: "[a-z]",
  });
  assert.deepEqual(schema.properties[7], { type: "integer", default: -1, minimum: -3, maximum: 9 });
  assert.deepEqual(schema.properties.tags, {
    type: "array",
    items: { type: "string" },
    default: [],
  });
});

Deno.test("a 64-bit id keeps its digits as a default, in a call's params and in TOML", async () => {
  const workflow = await compile(playbook(
    '[call(name = "c", target = playbook("child"), params = {"id": 1234567890123456789})]',
    `load("@crucible//calls", "playbook")
params = {"ids": {"type": "json", "default": [-1234567890123456789]},
          "about": {"type": "number", "default": 10000000000000001}}`,
  ));
  assert.equal(
    JSON.stringify([workflow.params, workflow.tasks[0].bindings[0].from]),
    '[{"ids":[-1234567890123456789],"about":10000000000000000},{"value":1234567890123456789}]',
  );
  assert.match(
    workflowToToml(workflow),
    /value = 1234567890123456789\n/,
  );
});
