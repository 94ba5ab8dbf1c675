import assert from "node:assert/strict";
import * as fc from "fast-check";
import { UserError } from "../../../dsl/errors.ts";
import { checkSchemas, parsePlan, workflowFromTables } from "../../../dsl/plan/mod.ts";

const a = { name: "a", kind: "command", command: "x" };
const gate = {
  name: "gate",
  kind: "route",
  depends_on: ["a"],
  needs: "systemone",
  questions: { ok: { instructions: "?", type: "noul" } },
  decider: { kind: "model", min_confidence: 0.5 },
};
const plan = (task, more) =>
  parsePlan(JSON.stringify({ version: 1, budget: { usd: 1 }, task, ...more }), "json");

Deno.test("T1: a TOML plan with a byte-order mark and CRLF reads like a clean one", () => {
  const text =
    'version = 1\n[budget]\nusd = 2\n[params]\nid = 9007199254740993\n[[task]]\nname = "a"\nkind = "command"\ncommand = """\none\ntwo"""\n';
  const clean = parsePlan(text, "toml");
  assert.deepEqual([clean.type, clean.budgetUsd], ["playbook", 2]);
  assert.equal(JSON.stringify(clean.params), '{"id":9007199254740993}');
  assert.deepEqual(parsePlan(`\uFEFF${text.replaceAll("\n", "\r\n")}`, "toml"), clean);
});

Deno.test("Older spellings are read", () => {
  const review = { ...a, name: "review", depends_on: ["a"], revise: { task: "a", max_rounds: 2 } };
  const { tasks } = plan([a, gate, review]);
  assert.deepEqual([tasks[1].needs, tasks[2].revise], ["decision", { tasks: ["a"], maxRounds: 2 }]);
});

Deno.test("A mistake in a hand-written plan names the task, the key and the fix", () => {
  const branch = {
    ...a,
    name: "b",
    depends_on: ["gate"],
    when: { task: "gate", question: "ok", is: ["yes"] },
  };
  for (
    const [tasks, more, message] of [
      [
        [{ ...a, depend_on: [] }],
        {},
        /task "a": unknown key "depend_on"; did you mean "depends_on"/,
      ],
      [[{ ...a, run: "x" }], {}, /did you mean "command"/],
      [[{ ...a, kind: "comand" }], {}, /did you mean "command"/],
      [[{ ...a, over: { task: "a", feild: "f" } }], {}, /"feild" in over; did you mean "field"/],
      [[{ ...a, required: "yes" }], {}, /required must be true or false, not "yes"/],
      [[{ ...a, session: "s" }], {}, /only agent and propose/],
      [[{ kind: "command" }], {}, /task\.#1\.name is missing/],
      [[a, gate, branch], {}, /no task runs when gate\.ok is "no", "uncertain"/],
      [[a], { version: 2 }, /version must be 1/],
      [[a], { budget: { usd: 0 } }, /budget\.usd must be above zero/],
      [[a], { budget: null }, /budget is missing/],
      [undefined, { tasks: [a] }, /did you mean "task"/],
      [[], {}, /from 1 to 10000 tasks/],
    ]
  ) assert.throws(() => plan(tasks, more), message);
});

Deno.test("Tables with no engine task and no result are checked as extras for the default loop", () => {
  assert.equal(workflowFromTables({ task: [{ ...a, depends_on: ["propose"] }] }).tasks.length, 1);
  assert.throws(() => workflowFromTables({ task: [a], result: "a" }), /must be a decide/);
});

Deno.test("An invalid schema in a hand-written plan names its task and field", async () => {
  const emits = { n: { schema: '{"type": 3}' } };
  await assert.rejects(
    checkSchemas(plan([{ ...a, emits }])),
    /task "a": n: not a valid JSON Schema/,
  );
});

Deno.test("Any value under any key gives a plan or a user error", () => {
  const key = fc.constantFrom(
    ...Object.keys(gate),
    "emits",
    "emits_files",
    "when",
    "revise",
    "over",
    "timeout",
  );
  fc.assert(
    fc.property(key, fc.jsonValue({ maxDepth: 2 }), (key, value) => {
      try {
        plan([a, { ...gate, [key]: value }]);
      } catch (error) {
        assert.ok(error instanceof UserError, error.stack);
      }
    }),
    { seed: 1, numRuns: 500 },
  );
});
