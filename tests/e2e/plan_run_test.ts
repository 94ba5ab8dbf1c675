import assert from "node:assert/strict";
import { BASE_ENV, CRUCIBLE, crucible, events, scratch, until } from "../support/mod.ts";
import { ECHO, playbook, prints } from "../support/playbook.ts";

const PLAN = `version = 1
[budget]
usd = 1
[[task]]
name = "ask"
kind = "agent"
prompt = "rate it"
model = "m1"
[[task]]
name = "other"
kind = "evaluate"
command = "echo '{\\"score\\": 3}'"
[[task]]
name = "gpu"
kind = "command"
command = "echo tabs >&2; exit 2"
needs = "gpu"
required = false
[[task]]
name = "best"
kind = "top_k"
k = 1
direction = "higher"
depends_on = ["ask", "other"]
join = "passed"
`;
const HANGS = `
    first = command(name = "first", run = "echo first >>$MARKS/ran")
    hang = command(name = "hang", run = "test -e $MARKS/pid || { touch junk; sleep 600 & echo $! >$MARKS/pid; wait; }")`;

function isAlive(pid) {
  const state = new Deno.Command("sh", {
    args: ["-c", `cat /proc/${pid}/stat || ps -o stat= -p ${pid}`],
  }).outputSync();
  return state.success && !/(^|\) )Z/.test(new TextDecoder().decode(state.stdout));
}

Deno.test("a plan file runs where it stands, with a stand-in agent, and prints one row for each task", async () => {
  await using folder = scratch({ "plan.toml": PLAN });
  const standIn = `test "$CRUCIBLE_PROMPT $CRUCIBLE_MODEL" = "rate it m1" && echo '{"score": 7}'`;
  const run = (...more) =>
    crucible(["plan", "run", "--file", "plan.toml", ...more], { cwd: folder.dir });
  const { code, stdout, stderr } = await run("--agent-cmd", standIn, "--cap", "gpu");
  assert.equal(code, 0, stderr);
  assert.equal(
    stdout,
    `  ask                  pass       attempts=1 cost=$0.0000  out={"score":7}
  other                pass       attempts=1 cost=$0.0000  out={"score":3,"pass":true}
  gpu                  fail       attempts=1 cost=$0.0000  (exit 2: tabs)
  best                 pass       attempts=1 cost=$0.0000  out={"kept":[{"task":"ask","score":7}]}
plan v1: completed — spent $0.0000 of $1
verdict: valid
`,
  );
  assert.match(stderr, /^\[gpu\] tabs$/m);
  assert.deepEqual([...Deno.readDirSync(folder.dir)].length, 1);

  const without = await run();
  assert.equal(without.code, 3);
  assert.match(
    without.stdout,
    /needs --manifest or --agent-cmd[^]*short-circuited at ask[^\n]*\n$/,
  );
});

Deno.test("a missing capability skips an advisory task and truncates a required one", async () => {
  await using pack = playbook(`
    a = command(name = "a", run = "echo a >>$MARKS/ran")
    b = command(name = "b", run = "true", needs = "gpu")
    c = command(name = "c", run = "true", needs = "tpu", required = False)`);
  const truncated = await pack.cli();
  assert.deepEqual([truncated.code, pack.marks("ran")], [3, []]);
  assert.match(truncated.stdout, /a +truncated[^]*truncated at b/);
  const granted = await pack.cli(["--cap", "gpu"]);
  assert.equal(granted.code, 0);
  assert.match(granted.stdout, /c +skipped .*needs the capability "tpu"/);
});

Deno.test("--json gives scripts the result, and an epilogue sees how the run ended", async () => {
  await using pack = playbook(
    `a = command(name = "a", run = ${prints({ n: 1 })})
    b = command(name = "b", run = "test -z $BREAK")
    c = command(name = "c", run = "true")
    z = command(name = "z", run = ${ECHO}, stage = "epilogue")
    y = command(name = "y", run = "false", stage = "epilogue")`,
    {},
    { workflow: "result = a" },
  );
  const good = JSON.parse((await pack.cli(["--json"])).stdout);
  assert.partialDeepStrictEqual(good, {
    valid: true,
    outcome: "finished",
    result: { n: 1 },
    spent_usd: 0,
  });
  const bad = await pack.cli(["--json"], { BREAK: "1" });
  const { exit, tasks } = JSON.parse(bad.stdout).tasks[3].output.inputs.outcome;
  assert.deepEqual([bad.code, exit, tasks.b.status, tasks.c.status], [
    3,
    "error",
    "fail",
    "blocked",
  ]);
  assert.partialDeepStrictEqual(events(pack.path("state")).at(-1), {
    v: 1,
    kind: "shutdown",
    outcome: "error",
    reason: "short-circuited at b",
  });
});

Deno.test("bad usage exits 2 and a run that cannot start exits 1, each naming the cause", async () => {
  await using pack = playbook(`a = command(name = "a", run = "true", timeout = "1h")`);
  const cases = [
    [["--max-time", "soon"], 2, /"soon" is not a duration/],
    [["--max-cost", "0"], 2, /above zero/],
    [["--from", "a"], 2, /--from needs --rerun-of/],
    [["--file", "p.toml", "--resume"], 2, /--resume needs --manifest/],
    [["--max-time", "30m"], 1, /timeout of 1h, above --max-time 30m/],
    [["--param", "x=1"], 1, /"x"/],
  ];
  for (const [args, code, message] of cases) {
    const result = await pack.cli(args);
    assert.equal(result.code, code, result.stderr);
    assert.match(result.stderr, message);
    assert.doesNotMatch(result.stderr, /\n +at /);
  }
  assert.ok(!pack.exists("workspace"));
});

Deno.test("T2: escapes in a task's output do not reach the terminal", async () => {
  await using pack = playbook(`a = command(name = "a", run = "sh evil.sh")`, {
    "evil.sh":
      `printf '\\033]0;title\\007\\033[2J\\n' >&2; printf '{"s": "\\302\\233 2J"}\\n'; exit 1`,
  });
  const { stdout, stderr } = await pack.cli();
  assert.match(stdout, /title/);
  assert.doesNotMatch((stdout + stderr).replaceAll("\n", ""), /\p{Cc}/u);
});

for (const signal of ["SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"]) {
  Deno.test(`P2, R3: after ${signal} no child survives and the run resumes; a live run is refused`, async () => {
    await using pack = playbook(HANGS);
    await using run = pack.start();
    const [pid] = await until(() => pack.marks("pid").length > 0 && pack.marks("pid"));
    if (signal === "SIGINT") assert.match((await pack.cli()).stderr, /another run .* is using/);
    const { code, stderr } = await run.kill(signal);
    if (signal !== "SIGKILL") {
      assert.deepEqual([code, isAlive(pid), events(pack.path("state")).at(-1).outcome], [
        130,
        false,
        "stopped",
      ]);
      assert.match(stderr, /to carry on: crucible plan run --manifest crucible.toml --resume\n/);
    }
    assert.equal((await pack.cli(["--resume"])).code, 0);
    assert.deepEqual([isAlive(pid), pack.exists("workspace/junk"), pack.marks("ran")], [
      false,
      false,
      ["first"],
    ]);
  });
}

Deno.test("P2: when the reader of its output goes away, a run stops cleanly and resumes", async () => {
  await using pack = playbook(
    `chatty = command(name = "chatty", run = "until test -e $MARKS/done; do echo line; sleep 0.05; done")`,
  );
  await new Deno.Command("sh", {
    args: ["-c", '"$@" 2>&1 | head -n 1', "sh", ...CRUCIBLE, "plan", "run"],
    cwd: pack.dir,
    env: { ...BASE_ENV, MARKS: pack.path("marks") },
  }).output();
  assert.equal(events(pack.path("state")).at(-1).outcome, "stopped");
  pack.write({ "marks/done": "" });
  assert.equal((await pack.cli(["--resume"])).code, 0);
});

Deno.test("plan show counts a decision binding as a run does", async () => {
  await using pack = playbook(`
    gate = route(name = "gate", min_confidence = 0.5, questions = {"q": noul(ask = "Is it?")})`);
  const binding = {
    role: "decision",
    protocol: "system_one",
    url: "http://127.0.0.1:1",
    model: "m",
  };
  const show = async (env) => (await crucible(["plan", "show"], { cwd: pack.dir, env })).stdout;
  assert.match(await show(), /truncated/);
  assert.match(
    await show({ CRUCIBLE_INFERENCE: JSON.stringify({ version: 1, bindings: [binding] }) }),
    /^runnable/m,
  );
});
