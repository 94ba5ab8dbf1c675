import assert from "node:assert/strict";
import { elapsedSecs } from "../../../../engine/journal/clock.ts";
import { fold, planOf } from "../../../../engine/journal/mod.ts";
import { sendInput } from "../../../../engine/runtime/run/remote.ts";
import { playbook } from "../../../support/playbook.ts";

const SOURCE = `
    a = command(name = "a", run = "until test -e $MARKS/heard; do sleep 0.02; done")
    b = agent(name = "b", prompt = "go", depends_on = [a])
    c = agent(name = "c", prompt = "go", depends_on = [b])`;
const FILES = {
  "agent.sh": `cp "$CRUCIBLE_PROMPT_FILE" $MARKS/$CRUCIBLE_TASK; echo {} >PLAN_TASK_RESULT.json`,
};

/** Sends the inputs while `a` runs, and `later` once the run holds. */
function runTold(pack, inputs, later = []) {
  const send = (input) => sendInput(pack.path("state"), input);
  return pack.run({
    onEvent(event) {
      if (event.kind === "task_started" && event.task === "a") inputs.forEach(send);
      if (event.kind === "input") pack.write({ "marks/heard": "" });
      if (event.phase !== "paused") return;
      assert.ok(!pack.exists("marks/b"));
      later.forEach(send);
    },
  });
}

Deno.test("a playbook pauses between tasks, and only its next turn is steered", async () => {
  await using pack = playbook(SOURCE, FILES);
  const { valid, maxCost } = await runTold(pack, [{ input: "pause" }], [
    { input: "steer", text: "Mind the gap" },
    { input: "set-budget", usd: 7 },
    { input: "resume" },
  ]);
  const told = ["b", "c"].map((task) => pack.read(`marks/${task}`).includes("Mind the gap"));
  assert.deepEqual([valid, maxCost, told], [true, 7, [true, false]]);
});

Deno.test("a graceful stop lets a playbook's task finish, and a resume does the rest", async () => {
  await using pack = playbook(SOURCE, FILES);
  const { outcome, statuses } = await runTold(pack, [{ input: "stop" }]);
  assert.deepEqual([outcome, statuses], ["stopped", { a: "pass" }]);
  assert.ok((await pack.run({ resume: true })).valid);
});

Deno.test("the clock leaves out pauses, quotas and the time without a process", () => {
  const id = { iter: 0, candidate: 0 };
  const step = (task) => ({ ...id, task, node: task, attempt: 1, paid: true });
  const events = [
    [0, "run_started", { lane: "playbook" }],
    [0, "plan_admitted", { ...id, tasks: [] }],
    [1, "phase", { phase: "paused" }],
    [100, "phase", { phase: "iteration" }],
    [100, "task_started", step("a")],
    [100, "task_started", step("b")],
    [102, "task_waiting", { ...step("a"), until: 200_000 }],
    [106, "task_result", step("b")],
    [200, "task_retry", step("a")],
    [208, "shutdown", { outcome: "waiting" }],
    [900, "recovery", {}],
  ].map(([secs, kind, rest]) => ({ kind, ts: secs * 1000, ...rest }));
  assert.equal(elapsedSecs(fold(events), 916_000), 1 + 6 + 8 + 16);
});

Deno.test("a wait for a quota that a controller saw out is the step's one wait", () => {
  const step = { iter: 0, candidate: 0, task: "a", node: "a", attempt: 1 };
  const waited = (recovery) =>
    planOf(fold([
      { kind: "plan_admitted", tasks: [] },
      { kind: "task_started", ...step },
      { kind: "task_waiting", ...step, until: 200 },
      { kind: "recovery", ...recovery },
    ])).open.get("a").waited;
  const resumes = [{ ts: 200, unattended: true }, { ts: 100, unattended: true }, { ts: 200 }];
  assert.deepEqual(resumes.map(waited), [true, false, false]);
});
