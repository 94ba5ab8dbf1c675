import assert from "node:assert/strict";
import { scoreText } from "../../engine/views/flow/wording.ts";
import { declaredParams, fieldOfParam, launchParams } from "../../ui/parts/params.ts";

const PARAMS = declaredParams({
  required: ["topic", "queue"],
  properties: {
    topic: { type: "string" },
    suffix: { type: "string", default: "-rc" },
    depth: { type: "integer", default: 2, minimum: 0, maximum: 5 },
    quick: { type: "boolean", default: true },
    tags: { type: "array", default: ["a", "b"] },
    queue: { type: "string", enum: ["fast", "slow"] },
    constructor: { type: "number", default: 0.5 },
  },
});

const fieldOf = (name, given) => fieldOfParam(PARAMS.find((param) => param.name === name), given);
const filled = (values) => Object.assign(Object.create(null), values);

Deno.test("each type of parameter has a control that starts at its default", () => {
  const controls = PARAMS.map((param) => fieldOfParam(param))
    .map(({ type, options, initial, required }) => [options ?? type, initial, required]);
  assert.deepEqual(controls, [
    ["textarea", undefined, true],
    ["text", "-rc", false],
    ["number", "2", false],
    ["checkbox", true, false],
    ["code", "a\nb", false],
    [["", "fast", "slow"], undefined, true],
    ["number", "0.5", false],
  ]);
  assert.equal(fieldOf("depth").hint, "at least 0; at most 5");
});

Deno.test("an earlier launch's values come back, a list in either spelling", () => {
  assert.equal(fieldOf("tags", '["x, y","z"]').initial, "x, y\nz");
  assert.equal(fieldOf("tags", "x,z").initial, "x\nz");
  assert.equal(fieldOf("quick", "false").initial, false);
  assert.equal(fieldOf("suffix", "two\nlines").type, "textarea");
});

Deno.test("a launch leaves out defaults, and keeps empty, false and zero", () => {
  const untouched = { topic: "t", suffix: "-rc", depth: 2, quick: true, tags: "a\nb\n" };
  assert.deepEqual(launchParams(PARAMS, filled(untouched)), { topic: "t" });
  const emptied = { suffix: "", depth: 0, quick: false, tags: "" };
  assert.deepEqual(launchParams(PARAMS, filled(emptied)), {
    suffix: "",
    depth: "0",
    quick: "false",
    tags: "[]",
  });
});

Deno.test("a stored value is never swapped for another in silence", () => {
  assert.equal(fieldOf("quick", "True").initial, true);
  const { initial, options } = fieldOf("queue", "medium");
  assert.deepEqual([initial, options[1]], ["medium", ["medium", "medium (no longer a choice)"]]);
});

Deno.test("a score has the digits that its margin supports", () => {
  const shown = [[103.48213, 1.2], [0.01234567, 0.0004], [1234567, 30000], [1.234567], [0, 1]];
  assert.deepEqual(
    shown.map(([score, margin]) => scoreText(score, margin)),
    ["103.5", "0.01235", "1,235,000", "1.234567", "0"],
  );
});
