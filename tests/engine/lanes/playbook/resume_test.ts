import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { git } from "../../../support/mod.ts";
import { costs, playbook } from "../../../support/playbook.ts";

const SOURCE = `
    params = {"n": {"type": "int", "default": 1}}
    a = command(name = "a", run = "echo a >>log; echo a >>$MARKS/ran", emits_files = ["log"])
    b = agent(name = "b", prompt = "go", depends_on = [a])
    c = command(name = "c", run = "echo c >>log; exit 1", required = False)
    d = command(name = "d", run = "cat inputs/a/log >>log; echo d >>$MARKS/ran", depends_on = [b])`;
const FILES = {
  "agent.sh": `echo b >>log; echo b >>$MARKS/ran; echo {} >PLAN_TASK_RESULT.json; ${costs(0.25)}`,
};

const history = (pack) => git(pack.path("workspace"), "log", "--format=%T %s");

/** Runs until `task` starts. */
function runUntil(pack, task, options) {
  const interrupt = new AbortController();
  const onEvent = (event) =>
    event.kind === "task_started" && event.task === task && interrupt.abort();
  return pack.run({ ...options, onEvent, signal: interrupt.signal });
}

Deno.test("R1: from a journal cut at or inside any event, resume ends as the unbroken run did", async () => {
  await using pack = playbook(SOURCE, FILES);
  const whole = await pack.run();
  const expected = history(pack);
  const lines = pack.read("state/session.jsonl").split(/(?<=\n)/);
  for (let kept = 0; kept < lines.length; kept++) {
    const torn = lines[kept].slice(0, kept % 2 * 20);
    pack.write({
      "state/session.jsonl": lines.slice(0, kept).join("") + torn,
      "workspace/junk": "x",
    });
    const resumed = await pack.run({ resume: true });
    assert.deepEqual(
      [resumed.tasks, history(pack)],
      [whole.tasks, expected],
      `after ${kept} events`,
    );
    assert.ok(!pack.exists("workspace/junk"));
  }
});

Deno.test("R2: over three resumes each task runs once, and a finished run only repeats its verdict", async () => {
  await using pack = playbook(SOURCE, FILES);
  assert.equal((await runUntil(pack, "b", { params: { n: "2" } })).outcome, "stopped");
  await runUntil(pack, "c", { resume: true });
  await runUntil(pack, "d", { resume: true });
  const { valid, spentUsd } = await pack.run({ resume: true });
  assert.deepEqual([valid, spentUsd, pack.marks("ran")], [true, 0.25, ["a", "b", "d"]]);
  const journal = pack.read("state/session.jsonl");
  assert.ok((await pack.run({ resume: true })).valid);
  assert.equal(pack.read("state/session.jsonl"), journal);
});

Deno.test("resume refuses a changed pack, parameter or lower ceiling, and a missing run", async () => {
  await using pack = playbook(SOURCE, FILES);
  await assert.rejects(pack.run({ resume: true }), /no run to resume/);
  await runUntil(pack, "b", { maxCost: 2 });
  await assert.rejects(pack.run({ resume: true, params: { n: "5" } }), /parameter "n" changed/);
  await assert.rejects(pack.run({ resume: true, maxCost: 1 }), /may not go below 2/);
  const source = pack.read("workflow.star");
  pack.write({ "workflow.star": source.replace('"go"', '"stop"') });
  await assert.rejects(pack.run({ resume: true }), /workflow changed/);
  pack.write({ "workflow.star": source, "agent.sh": "exit 1" });
  assert.ok((await pack.run({ resume: true })).valid, "frozen files are those of the run's start");
});

Deno.test("a commit lost with the power sends the run back to the last intact one", async () => {
  await using pack = playbook(SOURCE, FILES);
  const { commit } = (await runUntil(pack, "c")).row("b");
  const journal = pack.read("state/session.jsonl");
  pack.write({ "state/session.jsonl": journal.replaceAll(commit, "f".repeat(commit.length)) });
  const { valid, state } = await pack.run({ resume: true });
  assert.deepEqual([valid, pack.marks("ran"), pack.read("workspace/log")], [true, [
    "a",
    "b",
    "b",
    "d",
  ], "a\nb\na\n"]);
  assert.match(state.notes.join(), /commit of b is damaged or gone/);
});

Deno.test("a second run archives the first one's record and builds on its work", async () => {
  await using pack = playbook(SOURCE, FILES);
  const first = await pack.run();
  await pack.run();
  assert.ok(pack.exists(`state/runs/${first.runId}/files/a/log`));
  assert.equal(pack.commits().length, 6);
  rmSync(pack.path("state"), { recursive: true });
  assert.ok((await pack.run()).valid);
});

Deno.test("the time ceiling ends a running task, and a higher one runs it again", async () => {
  await using pack = playbook(`
    slow = command(name = "slow", run = "test -e $MARKS/quick || sleep 600")
    next = command(name = "next", run = "true")`);
  const { reason, row } = await pack.run({ maxSecs: 1 });
  assert.deepEqual([reason, row("next").blocked.reason], [
    "wall-clock ceiling reached",
    "wall_clock_ceiling",
  ]);
  pack.write({ "marks/quick": "" });
  assert.ok((await pack.run({ resume: true, maxSecs: 600 })).valid);
});
