import assert from "node:assert/strict";
import { runPlaybook } from "../../engine/mod.ts";
import { claudeResult, emit, playbook, replay } from "../support/fake_harness.ts";
import {
  BASE_ENV,
  crucible,
  events,
  gitRepo,
  scratch,
  startCrucible,
  until,
} from "../support/mod.ts";

const PASS = "echo '{}' >PLAN_TASK_RESULT.json";
const ONE_TASK = 'work = agent(name = "work", prompt = "Work.")';
const scripted = (script) => `backend = "command"\nagent_cmd = '''\n${script}\n'''`;

/** The pack's `bin/` comes first on PATH, and its path is $PACK. */
function packEnv(pack) {
  const PATH = `${pack.path("bin")}:${BASE_ENV.PATH}`;
  return { PATH, PACK: pack.dir, ANTHROPIC_API_KEY: "x", OPENAI_API_KEY: "x" };
}

const run = (pack, ...args) => crucible(args, { cwd: pack.dir, env: packEnv(pack) });
const turns = (pack) => pack.read("turns").split("\n").length - 1;
const results = (pack) => events(pack.path("state"), "task_result");

/** A loop whose score is the number in `value`, which starts at 10. Lower is better. */
function loop(agent, files = {}) {
  if (!agent.includes("backend = ")) agent = `backend = "local"\n${agent}`;
  return gitRepo({
    "crucible.toml": `[repo]\npath = "."\n[agent]\ngoal = "Lower it."\n${agent}
[judge]\nmeasure_cmd = 'echo "{\\"valid\\": true, \\"score\\": $(cat value)}"'\ndirection = "lower"\n`,
    value: "10",
    ...files,
  });
}

const rows = (pack) =>
  events(pack.path("state"), "row").map(({ row }) => [row.decision, row.score]);

Deno.test("M1: a fan-out of eight $0.40 turns passes a $1 ceiling by less than one, and spend carries over", async () => {
  await using pack = scratch(playbook(
    scripted(
      `echo >>"$PACK/turns"; sleep 0.2; ${PASS}; ${emit({ kind: "result", cost_usd: 0.4 })}`,
    ),
    `list = command(name = "list", run = """echo '{"items": [1, 2, 3, 4, 5, 6, 7, 8]}'""", emits = ["items"])
work = agent(name = "work", prompt = "Work.", depends_on = [list], over = list.items, max_fanout = 8, isolated = True)`,
  ));
  const first = await run(pack, "plan", "run", "--max-cost", "1");
  assert.notEqual(first.code, 0);
  assert.equal(turns(pack), 3, first.stderr);
  assert.match(first.stdout + first.stderr, /\$1\.2000/);

  await run(pack, "plan", "run", "--resume", "--max-cost", "1");
  assert.equal(turns(pack), 3);
  const last = await run(pack, "plan", "run", "--resume", "--max-cost", "5");
  assert.equal(last.code, 0, last.stderr);
  assert.equal(turns(pack), 8);
  assert.match(last.stdout + last.stderr, /\$3\.2000/);
});

const RUNAWAY = `echo 5 >value; ${emit({ kind: "tokens", cost_usd: 1.5 })}; sleep 600`;

Deno.test("M2: in a playbook, a turn whose streamed usage passes the ceiling is ended", async () => {
  await using pack = scratch(playbook(scripted(RUNAWAY), ONE_TASK));
  const { code, stdout, stderr } = await run(pack, "plan", "run", "--max-cost", "1");
  assert.notEqual(code, 0);
  assert.notEqual(results(pack)[0].status, "pass");
  assert.match(stdout + stderr, /\$1\.5000/);
});

Deno.test("M2: in a loop, such a turn is ended and its change is measured", async () => {
  await using pack = loop(scripted(RUNAWAY));
  const { stderr } = await run(pack, "--manifest", "crucible.toml", "--max-cost", "1");
  assert.deepEqual(rows(pack).at(-1), ["keep", 5], stderr);
  assert.equal(rows(pack).length, 2);
});

Deno.test("M2: so is a turn that claude ends at its own cap", async () => {
  const capped = { subtype: "error_max_budget_usd", is_error: true, total_cost_usd: 1.1 };
  const claude = `#!/bin/sh\necho 5 >value; ${emit(claudeResult(capped))}; exit 1\n`;
  await using pack = loop("", { "bin/claude": claude });
  const { stderr } = await run(pack, "--manifest", "crucible.toml", "--max-cost", "1");
  assert.deepEqual(rows(pack).slice(1), [["keep", 5]], stderr);
});

Deno.test("M3: codex's tokens are priced from the list, and its running totals counted once", async () => {
  await using pack = scratch({
    ...playbook(
      'harness = "codex"\nmodel = "gpt-5.6-sol"',
      `a = agent(name = "a", prompt = "A.", session = "s")
b = agent(name = "b", prompt = "B.", session = "s", depends_on = [a])`,
    ),
    "bin/codex": `#!/bin/sh\n${PASS}
case "$*" in *resume*) ${replay("codex-resume")};; *) ${replay("codex-ok")};; esac\n`,
  });
  const { code, stderr } = await run(pack, "plan", "run", "--max-cost", "1");
  assert.equal(code, 0, stderr);
  // 2000 input at $4, 400 cached at $0.40 and 100 output at $20, per million.
  assert.deepEqual(results(pack).map(({ cost_usd }) => cost_usd), [0.01016, 0.01016]);
});

Deno.test("M3: a ceiling is refused for a model with no price; without one, its cost is unknown", async () => {
  const files = (price = "") =>
    playbook(`harness = "codex"\nmodel = "mystery"\n${price}`, ONE_TASK);
  await using pack = scratch({
    ...files(),
    "bin/codex": `#!/bin/sh
[ "$1" = exec ] || exit; echo >>"$PACK/turns"; ${PASS}; ${replay("codex-ok")}\n`,
  });
  for (const ceiling of [[], ["--max-cost", "1"]]) {
    const { code, stderr } = await run(pack, "plan", "run", ...ceiling);
    assert.deepEqual([code, pack.exists("turns")], [1, false]);
    assert.match(stderr, /cannot be enforced.*\[agent\.prices\."mystery"\].*--max-cost none/);
  }
  const { stdout, stderr } = await run(pack, "plan", "run", "--max-cost", "none");
  assert.match(stdout, /unknown/);
  assert.doesNotMatch(stdout + stderr, /\$0\.0000/);
  assert.equal(results(pack)[0].cost_unknown, true);

  pack.write(files("prices.mystery = { input = 0, output = 0 }"));
  assert.match((await run(pack, "plan", "run")).stdout, /\$0\.0000 of \$10/);
});

/** A claude whose every turn costs this much, and lowers the value. */
const claudeCosting = (usd) => ({
  "bin/claude": `#!/bin/sh
echo >>"$PACK/turns"; echo $(($(cat value) - 1)) >value; ${PASS}
${emit(claudeResult({ total_cost_usd: usd }))}\n`,
});

Deno.test("M: a loop with a real model gets $10 and 3 iterations, and a lifted ceiling stays lifted", async () => {
  await using pack = loop("", claudeCosting(3));
  const go = (...flags) => run(pack, "--manifest", "crucible.toml", ...flags);
  assert.match((await go()).stderr, /the cost ceiling is \$10 by default/);
  assert.equal(turns(pack), 3);
  await go("--resume", "--iterations", "6");
  assert.equal(turns(pack), 4);
  await go("--resume", "--iterations", "5", "--max-cost", "none");
  assert.equal(turns(pack), 5);
  assert.match((await go("--resume", "--iterations", "6")).stderr, /has no cost ceiling/);
  assert.equal(turns(pack), 6);
});

Deno.test("M: so does a playbook, through the library too, and a script gets none", async () => {
  const tasks = `a = agent(name = "a", prompt = "A.")
b = agent(name = "b", prompt = "B.", depends_on = [a])`;
  await using pack = scratch({ ...playbook("", tasks), ...claudeCosting(11) });
  const env = { ...BASE_ENV, ...packEnv(pack) };
  const first = await runPlaybook(pack.path("crucible.toml"), { env });
  assert.deepEqual([first.maxCost, first.outcome, turns(pack)], [10, "budget", 1]);
  const { code, stderr } = await run(pack, "plan", "run", "--resume", "--max-cost", "none");
  assert.deepEqual([code, turns(pack)], [0, 2], stderr);

  await run(pack, "--manifest", "crucible.toml", "--max-cost", "0");
  assert.equal(turns(pack), 4);
  pack.write(playbook(scripted(PASS), tasks));
  assert.equal((await runPlaybook(pack.path("crucible.toml"), { env })).maxCost, undefined);
});

/** A claude that is out of quota until a moment from now, and then works. */
const QUOTA_THEN_WORK = `#!/bin/sh
echo >>"$PACK/turns"
if [ ! -e "$PACK/reset" ]; then
  echo $(($(date +%s) + 2)) >"$PACK/reset"
  ${
  emit(claudeResult({ result: "Claude AI usage limit reached|RESET" }))
} | sed "s/RESET/$(cat "$PACK/reset")/"
  exit 0
fi
[ "$(date +%s)" -ge "$(cat "$PACK/reset")" ] || exit 9
echo 5 >value; ${PASS}; ${replay("claude-ok")}
`;

Deno.test("M4: after a quota notice with exit 0, a playbook waits for the reset and tries again", async () => {
  await using pack = scratch({ ...playbook("", ONE_TASK), "bin/claude": QUOTA_THEN_WORK });
  const { code, stderr } = await run(pack, "plan", "run", "--max-cost", "1");
  assert.deepEqual([code, turns(pack)], [0, 2], stderr);
});

Deno.test("M4: a quota notice uses up no iteration of a loop", async () => {
  await using pack = loop("", { "bin/claude": QUOTA_THEN_WORK });
  const { stderr } = await run(pack, "--manifest", "crucible.toml", "--iterations", "1");
  assert.deepEqual(rows(pack).at(-1), ["keep", 5], stderr);
});

const tomorrow = Math.round(Date.now() / 1000) + 86400;
const NOTICE = emit(claudeResult({ result: `Claude AI usage limit reached|${tomorrow}` }));
/** A claude that is out of quota until the pack has the file `reset`. */
const OUT_OF_QUOTA = {
  "bin/claude": `#!/bin/sh\necho >>"$PACK/turns"\n[ -e "$PACK/reset" ] || { ${NOTICE}; exit; }\n` +
    `echo 5 >value; ${PASS}; ${replay("claude-ok")}\n`,
};

Deno.test("a run that is ended after a day's wait resumes with its time and its turns", async () => {
  await using book = scratch({ ...playbook("", ONE_TASK), ...OUT_OF_QUOTA });
  await using scored = loop("", OUT_OF_QUOTA);
  await using parked = loop(scripted(`echo >>"$PACK/turns"; echo 5 >value
[ -e "$PACK/reset" ] || echo '{"mode": "block"}' >PROVISIONING_PENDING.json`));
  const isWait = ({ kind, phase }) => kind === "task_waiting" || phase === "parked";
  const cases = [[book, "SIGKILL"], [scored, "SIGINT", "1"], [parked, "SIGTERM", "2"]];
  for (const [pack, signal, iterations] of cases) {
    const args = ["--manifest", "crucible.toml", ...iterations ? ["--iterations", iterations] : []];
    await using first = startCrucible([...args, "--max-time", "1h"], {
      cwd: pack.dir,
      env: packEnv(pack),
    });
    await until(() => events(pack.path("state")).some(isWait));
    first.kill(signal);
    await first.done;
    const journal = events(pack.path("state"));
    for (const event of journal.slice(0, journal.findIndex(isWait) + 1)) event.ts -= 86400_000;
    const lines = journal.map((event) => `${JSON.stringify(event)}\n`);
    pack.write({ "state/session.jsonl": lines.join(""), reset: "" });
    if (pack === parked) assert.equal((await run(pack, "steer", "--approve")).code, 0);
    const { code, stderr } = await run(pack, ...args, "--resume");
    assert.deepEqual([code, turns(pack)], [0, 2], stderr);
    assert.equal(events(pack.path("state"), "shutdown").at(-1).outcome, "finished");
  }
});

Deno.test("M4: with --no-wait either lane exits at a spent quota, and a resume carries on", async () => {
  await using book = scratch({ ...playbook("", ONE_TASK), ...OUT_OF_QUOTA });
  await using scored = loop("", OUT_OF_QUOTA);
  for (const [pack, ...args] of [[book], [scored, "--iterations", "1"]]) {
    const start = (...more) => run(pack, "--manifest", "crucible.toml", ...args, ...more);
    assert.equal((await start("--no-wait", "--max-time", "1h")).code, 4);
    const status = JSON.parse((await run(pack, "status", "--json")).stdout);
    assert.deepEqual([status.outcome, status.reason], [
      "waiting",
      `a quota resets at ${new Date(tomorrow * 1000).toISOString()}`,
    ]);
    pack.write({ reset: "0" });
    const { code, stderr } = await start("--resume");
    assert.deepEqual([code, turns(pack)], [0, 2], stderr);
  }
});

Deno.test("a called playbook's wait for a quota takes none of its caller's time", async () => {
  const child = Object.entries(playbook("", ONE_TASK)).map(([name, it]) => [`child/${name}`, it]);
  const caller = (keys, files) =>
    scratch({
      ...playbook("", ""),
      "workflow.star": `load("@crucible//calls", "playbook")
workflow(type = "playbook", tasks = [call(name = "sub", target = playbook("child")${keys})])`,
      ...Object.fromEntries(child),
      ...files,
    });
  await using waits = caller("", { "bin/claude": QUOTA_THEN_WORK.replace("+ 2", "+ 6") });
  await using leaves = caller(", budget = budget(cost = 1)", OUT_OF_QUOTA);
  const waited = run(waits, "plan", "run", "--max-time", "4s");
  assert.equal((await run(leaves, "plan", "run", "--no-wait")).code, 4);
  leaves.write({ reset: "" });
  assert.deepEqual([(await run(leaves, "plan", "run", "--resume")).code, turns(leaves)], [0, 2]);
  const { code, stderr } = await waited;
  assert.deepEqual([code, turns(waits)], [0, 2], stderr);
  assert.equal(events(waits.path("state"), "task_waited").length, 1);
});

Deno.test("M4: a bad key is tried once, in a playbook and in a loop", async () => {
  const files = {
    "bin/claude": `#!/bin/sh\necho >>"$PACK/turns"; ${replay("claude-auth-error")}\n`,
  };
  await using book = scratch({ ...playbook("", ONE_TASK), ...files });
  await using scored = loop("", files);
  for (const [pack, ...args] of [[book, "plan", "run"], [scored, "--manifest", "crucible.toml"]]) {
    const { code, stdout, stderr } = await run(pack, ...args, "--max-cost", "1");
    assert.notEqual(code, 0);
    assert.equal(turns(pack), 1);
    assert.match(stdout + stderr, /401/);
  }
});
