import assert from "node:assert/strict";
import { INCREMENT, inTurn, pack } from "../engine/lanes/research/support.ts";
import { crucible, events, scratch, startCrucible, until } from "../support/mod.ts";

Deno.test("steer, status and stop reach a live loop, and the closing hint resumes it", async () => {
  const gate = (name) => `until [ -e "$PACK/${name}" ]; do sleep 0.02; done`;
  await using p = pack({ agent: `${inTurn(gate("one"), gate("two"))}\n${INCREMENT}` });
  const where = { cwd: p.dir, env: p.env };
  await using run = startCrucible(["--manifest", "crucible.toml"], where);
  await until(() => p.lines("turns").length === 1);
  assert.equal((await crucible(["steer", "Try", "harder."], where)).code, 0);
  p.write({ one: "" });
  await until(() => p.lines("turns").length === 2);
  assert.match(p.prompt(2), /Try harder\./);
  const status = JSON.parse((await crucible(["status", "--json"], where)).stdout);
  assert.deepEqual([status.state, status.iter, status.best_score], ["running", 2, 1]);
  assert.equal((await crucible(["stop", "--state-dir", p.path("state")])).code, 0);

  const { code, stdout } = await run.done;
  assert.equal(code, 0);
  assert.match(stdout, /iter 1 +keep +1 [^]*stopped: interrupted\nscore: 0 -> 1/);
  assert.match((await crucible(["steer", "Late."], where)).stderr, /no run is live/);
  p.write({ two: "" });
  const hint = /crucible (--manifest .*?) +# carry on/.exec(stdout)[1].split(" ");
  const resumed = await crucible([...hint, "--ui", "jsonl"], where);
  const printed = resumed.stdout.trim().split("\n").map((line) => JSON.parse(line));
  assert.deepEqual([printed.at(-1).outcome, p.value()], ["finished", 3]);
  assert.match((await crucible(["verify"], where)).stdout, /^reproduced: the gain is 3/m);
});

Deno.test("P2: a loop killed mid-turn resumes, and its leftover turn is ended first", async () => {
  const linger = 'test -e "$PACK/go" || while sleep 0.02; do echo 77 > value; done';
  await using p = pack({ agent: `${inTurn("true", linger)}\n${INCREMENT}` });
  const where = { cwd: p.dir, env: p.env };
  await using run = startCrucible(["--iterations", "2"], where);
  await until(() => p.lines("turns").length === 2 && p.value() === 77);
  await run.kill("SIGKILL");
  p.write({ go: "" });
  const { stdout } = await crucible(["--resume", "--json"], where);
  assert.deepEqual(JSON.parse(stdout).rows.map(({ score }) => score), [0, 1, 2]);
  assert.equal(events(p.path("state"), "recovery")[0].class, "died_mid_turn");
});

Deno.test("--manifest runs a playbook, refuses loop flags, and stop ends it", async () => {
  await using p = scratch({
    "crucible.toml": '[agent]\nbackend = "command"\nagent_cmd = "true"',
    "workflow.star":
      'workflow(type = "playbook", tasks = [command(name = "nap", run = "sleep 300")])',
  });
  const where = { cwd: p.dir };
  const refused = await crucible(["--manifest", "crucible.toml", "--iterations", "2"], where);
  assert.equal(refused.code, 2);
  assert.match(refused.stderr, /--iterations is for loops/);
  await using run = startCrucible(["--manifest", "crucible.toml"], where);
  await until(() => events(p.path("state"), "task_started").length > 0);
  assert.match((await crucible(["status"], where)).stdout, /0 of 1 task settled.*\nnow: nap/);
  assert.equal((await crucible(["stop"], where)).code, 0);
  assert.equal((await run.done).code, 130);
});

Deno.test("check exits 1 on a problem, and loop-states prints the machine", async () => {
  await using p = pack({ judge: "echo 3" });
  const { code, stderr } = await crucible(["check"], { cwd: p.dir, env: p.env });
  assert.equal(code, 1);
  assert.match(stderr, /^problem: the baseline is invalid/m);
  assert.equal((await crucible(["check", "--parse-only"], { cwd: p.dir, env: p.env })).code, 0);
  assert.match((await crucible(["loop-states", "--format", "mermaid"])).stdout, /Head --> Turn/);
});
