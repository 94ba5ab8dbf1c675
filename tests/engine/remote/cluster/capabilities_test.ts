import assert from "node:assert/strict";
import {
  admitImage,
  CAPABILITY_LABEL,
  parseCapabilityLabel,
  satisfies,
  unmet,
} from "../../../../engine/remote/cluster/capabilities/mod.ts";

const predicates = { "agent.codex": "0.27.4", "runtime.node": "22", "toolchain.cc": "gcc" };
const IMAGE = { features: [], image: "box", predicates, schema: "io.crucible.capabilities/v1" };
const agent = (more) => ({
  harness: "codex",
  requires: {},
  prefers: {},
  allow_unverified_image: false,
  ...more,
});

Deno.test("ranges follow Cargo's rules, and anything else is compared as text", () => {
  const cases = {
    "22": [["22", "22.9.1"], ["23", "21.9"]],
    "^0.27": [["0.27.9"], ["0.28", "0.26.9"]],
    "^0.0.3": [["0.0.3"], ["0.0.4"]],
    "^0": [["0.9"], ["1"]],
    "~1.2.3": [["1.2.9"], ["1.3", "1.2.2"]],
    "~1": [["1.9"], ["2"]],
    "=0.28.0": [["0.28"], ["0.28.1"]],
    "=1.2": [["1.2.7"], ["1.3"]],
    ">1.2": [["1.3"], ["1.2.9"]],
    "<=1.2": [["1.2.9"], ["1.3"]],
    ">= 2.1, <3": [["2.1", "2.10"], ["3", "2.0.9", "2.1-beta"]],
    "1.2.*": [["1.2.5"], ["1.3"]],
    "*": [["0", "gcc"], []],
    "gcc": [["gcc"], ["clang", "12"]],
  };
  for (const [range, [inside, outside]] of Object.entries(cases)) {
    assert.deepEqual(
      [...inside, ...outside].filter((found) => satisfies(found, range)),
      inside,
      range,
    );
  }
});

Deno.test("T3: each miss gives the predicate, what was required and what was found", () => {
  assert.deepEqual(
    unmet({ "runtime.node": ">=24", "toolchain.cc": "gcc", constructor: "*" }, IMAGE),
    [
      { predicate: "runtime.node", required: ">=24", found: "22" },
      { predicate: "constructor", required: "*", found: null },
    ],
  );
});

Deno.test("an image must have the harness and the requirements, and should have the preferences", () => {
  assert.deepEqual(admitImage("box", IMAGE, agent()), { problems: [], warnings: [] });
  assert.deepEqual(admitImage("box", IMAGE, agent({ harness: "hermes" })).problems, []);
  const needy = agent({
    harness: "claude",
    requires: { "runtime.nod": "22" },
    prefers: { "runtime.node": "24" },
  });
  assert.deepEqual(admitImage("box", IMAGE, needy), {
    problems: [
      "the pack requires agent.claude-code *, and box has none",
      'the pack requires runtime.nod 22, and box has none; did you mean "runtime.node"?',
    ],
    warnings: ["the pack prefers runtime.node 24, and box has 22"],
  });
});

Deno.test("an image without the label is refused unless the pack allows it", () => {
  assert.match(
    admitImage("box", parseCapabilityLabel({}), agent()).problems[0],
    /allow_unverified_image/,
  );
  const allowed = admitImage("box", undefined, agent({ allow_unverified_image: true }));
  assert.deepEqual([allowed.problems.length, allowed.warnings.length], [0, 1]);
  assert.throws(() => parseCapabilityLabel({ [CAPABILITY_LABEL]: "{}" }), /malformed: features/);
});
