import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { git, gitRepo } from "../../../support/mod.ts";
import { costs, playbook, prints } from "../../../support/playbook.ts";

const SOURCE = `
    params = {"mode": {"type": "string", "default": "a"}}
    write = agent(name = "write", prompt = "go", emits_files = ["draft"])
    side = command(name = "side", run = "sh side.sh")
    check = command(name = "check", run = "sh check.sh", depends_on = [write])
    ship = command(name = "ship", run = "echo ship >>$MARKS/ran; cp inputs/write/draft shipped", depends_on = [check])
    tidy = command(name = "tidy", run = "true", stage = "epilogue")`;
const FILES = {
  "agent.sh":
    `echo write >>$MARKS/ran; printf 'text\\0\\377' >>draft; echo {} >PLAN_TASK_RESULT.json; ${
      costs(0.75)
    }`,
  "side.sh": "echo side >>$MARKS/ran; touch side.txt",
  "check.sh": "echo check >>$MARKS/ran; test -e draft",
};

async function rerun(pack, options) {
  pack.write({ "marks/ran": "" });
  const result = await pack.run({ rerunOf: pack.path("state"), ...options });
  const reasons = Object.fromEntries(
    result.state.rerun.rerun.map(({ task, reason }) => [task, reason]),
  );
  return { ...result, reasons, ran: pack.marks("ran") };
}

Deno.test("a rerun repeats what failed and what follows it, and takes over the rest for free", async () => {
  await using pack = playbook(SOURCE, { ...FILES, "check.sh": "exit 1" });
  const first = await pack.run();
  pack.write(FILES);
  const second = await rerun(pack);
  assert.deepEqual([second.valid, second.spentUsd, second.ran], [true, 0, ["check", "ship"]]);
  assert.deepEqual(second.reasons, {
    check: "check.sh changed",
    ship: "it depends on check",
    tidy: "it is in the epilogue",
  });
  assert.equal(second.row("write").reused_from, first.runId);
  assert.deepEqual(
    pack.commits().slice(1),
    ["write", "side", "ship"].map((name) => `task ${name}`),
  );
  assert.deepEqual([...Deno.readFileSync(pack.path("workspace/shipped"))], [
    116,
    101,
    120,
    116,
    0,
    255,
  ]);

  const third = await rerun(pack, { from: ["side"] });
  assert.deepEqual([third.ran, third.state.rerun.reused_usd], [["side"], 0.75]);
});

Deno.test("a changed definition or parameter runs a task again, with the reason", async () => {
  await using pack = playbook(SOURCE, FILES);
  await pack.run({ params: { mode: "b" } });
  assert.deepEqual((await rerun(pack)).ran, []);
  assert.equal(
    (await rerun(pack, { params: { mode: "c" } })).reasons.side,
    "the parameters changed",
  );
  pack.write({ "workflow.star": pack.read("workflow.star").replace('"go"', '"go on"') });
  const edited = await rerun(pack);
  assert.deepEqual([edited.reasons.write, edited.ran], ["its definition changed", [
    "write",
    "check",
    "ship",
  ]]);
  assert.equal(Deno.statSync(pack.path("workspace/draft")).size, 6);
});

Deno.test("a rerun needs only the parent's state folder", async () => {
  await using parent = playbook(SOURCE, FILES);
  await parent.run();
  await using pack = playbook(SOURCE, FILES);
  cpSync(parent.path("state"), pack.path("elsewhere"), { recursive: true });
  const { ran, valid } = await rerun(pack, { rerunOf: pack.path("elsewhere"), from: ["check"] });
  assert.deepEqual([valid, ran, pack.exists("workspace/side.txt")], [
    true,
    ["check", "ship"],
    true,
  ]);
});

Deno.test("a commit that no longer applies is made again, and a revise loop reruns whole", async () => {
  await using pack = playbook(`
    a = command(name = "a", run = "echo a >file")
    b = command(name = "b", run = "echo b >>file")
    author = agent(name = "author", prompt = "go")
    review = command(name = "review", run = "true", depends_on = [author], revise = author, max_rounds = 2)`);
  await pack.run();
  const { reasons } = await rerun(pack, { from: ["a", "review"] });
  assert.match(reasons.b, /commit does not apply/);
  assert.equal(reasons.author, "it is in a revise loop with review");
  assert.equal(pack.read("workspace/file"), "a\nb\n");
});

Deno.test("a bad rerun is refused with the cause, and the parent's record stays", async () => {
  await using pack = playbook(SOURCE, FILES);
  await assert.rejects(rerun(pack), /no run is recorded/);
  await pack.run();
  const journal = pack.read("state/session.jsonl");
  await assert.rejects(rerun(pack, { from: ["chek"] }), /not a task.*did you mean "check"/);
  await assert.rejects(rerun(pack, { from: ["tidy"] }), /epilogue/);
  assert.equal(pack.read("state/session.jsonl"), journal);
  pack.write({ "state/session.jsonl": journal.replace(/.*\n$/, "") });
  await assert.rejects(rerun(pack), /has not finished/);
});

Deno.test("a task that changed nothing has no commit, and is reused through rerun after rerun", async () => {
  await using pack = playbook(`
    idle = command(name = "idle", run = "true")
    last = command(name = "last", run = "touch last")`);
  await pack.run();
  for (const rerunOf of [pack.path("state/session.jsonl"), pack.path("state")]) {
    const { reasons } = await rerun(pack, { rerunOf, from: ["last"] });
    assert.deepEqual([Object.keys(reasons), pack.commits()], [["last"], [
      "task last",
    ]]);
  }
});

Deno.test("a reused early completion hides no failure, and promises no work that it cuts off", async () => {
  await using pack = playbook(`
    ender = command(name = "ender", run = ${prints({ complete: true })}, isolated = True)
    beside = command(name = "beside", run = "test -e $MARKS/mended", isolated = True)
    later = command(name = "later", run = "true")`);
  await pack.run();
  const again = await rerun(pack);
  assert.deepEqual([again.valid, again.statuses.beside], [false, "fail"]);
  pack.write({ "marks/mended": "" });
  assert((await rerun(pack)).valid);
  assert.deepEqual((await rerun(pack)).reasons, {});
});

Deno.test("a rerun after --fresh stands on what [repo] holds now", async () => {
  await using repo = gitRepo({ version: "1\n" });
  await using pack = playbook(`copy = command(name = "copy", run = "cp version seen")`, {}, {
    manifest: `[repo]\npath = "${repo.dir}"\n`,
  });
  const first = await pack.run();
  repo.write({ version: "2\n" });
  git(repo.dir, "commit", "-qam", "move on");
  await rerun(pack, { fresh: true, from: ["copy"] });
  assert.equal(pack.read("workspace/seen"), "2\n");
  await rerun(pack, { rerunOf: pack.path("state/runs", first.runId), from: ["copy"] });
  assert.equal(pack.read("workspace/seen"), "2\n");
});

Deno.test("a rerun has today's injects, agent script and parameters", async () => {
  await using pack = playbook(SOURCE, FILES);
  await pack.run({ params: { mode: "b" } });
  pack.write({
    "crucible.toml": pack.read("crucible.toml")
      .replace('"*.sh"', '"*.sh", {src = "seed", dst = "seed", frozen = false}'),
    "workflow.star": pack.read("workflow.star").replace(/params = .*/, ""),
    "agent.sh": `cp seed draft; echo {} >PLAN_TASK_RESULT.json`,
    seed: "grown",
  });
  const { reasons, state } = await rerun(pack);
  assert.deepEqual([reasons.write, state.notes], ["agent.sh changed", []]);
  assert.equal(pack.read("workspace/shipped"), "grown");
  const changed = git(pack.path("workspace"), "diff", "--name-only", state.start.base, "HEAD");
  assert.equal(changed, "draft\nshipped\nside.txt");
});

Deno.test("the files of agent_cmd count wherever a script plays the agent", async () => {
  for (
    const [backend, overrides] of [
      ["sandbox", { backend: "unconfined" }],
      ["local", { backend: "command" }],
    ]
  ) {
    await using pack = playbook('write = agent(name = "write", prompt = "go")');
    pack.write({
      "crucible.toml": pack.read("crucible.toml").replace('"command"', `"${backend}"`),
    });
    await pack.run({ overrides });
    pack.write({ "agent.sh": "touch new; echo {} >PLAN_TASK_RESULT.json" });
    assert.deepEqual((await rerun(pack, { overrides })).reasons, { write: "agent.sh changed" });
  }
});
