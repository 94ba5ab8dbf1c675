import assert from "node:assert/strict";
import { checkPack } from "../../../../engine/lanes/check/check.ts";
import { events, git, scratch } from "../../../support/mod.ts";
import { runResearch } from "../../../../engine/lanes/research/mod.ts";
import { decisions, GRAPH, INCREMENT, inTurn, pack, rows, SCORE, WORLD } from "./support.ts";

Deno.test("the loop keeps what is better and restores everything else", async () => {
  await using p = pack({
    agent: inTurn(
      "echo 2 > value",
      "echo 1 > value; touch junk",
      "exit 7",
      "true",
      "echo 5 >value",
    ),
    judge:
      `echo "$CRUCIBLE_BASELINE_SCORE/$CRUCIBLE_BEST_SCORE" >> "$PACK/told"; touch litter; ${SCORE}`,
  });
  const result = await p.run({ iterations: 5 });
  assert.deepEqual(decisions(result), [
    "baseline",
    "keep",
    "discard",
    "discarded",
    "discard",
    "keep",
  ]);
  assert.deepEqual(p.log(), ["iter 1: keep (score = 2)", "iter 5: keep (score = 5)"]);
  assert.deepEqual([result.outcome, result.exitCode, p.value()], ["finished", 0, 5]);
  assert.deepEqual(p.lines("told").slice(-7), ["0/0", "/", "0/0", "0/2", "0/2", "0/0", "0/2"]);
  assert.equal(p.git("ls-files"), "judge.sh\nvalue");
  assert.equal(p.git("status", "--porcelain"), "");
  assert.match(rows(result)[1].diff, /-2\n\+1/);
  assert.match(rows(result)[2].note, /the turn failed: .*7/);
  assert.equal(p.read("workspace/RESULTS.md").match(/^\| \d/gm).length, 6);
  assert.equal(events(result.stateDir).at(-1).kind, "shutdown");
});

Deno.test("a run that gains nothing exits 1, and patience ends it early", async () => {
  await using p = pack({ agent: "true" });
  const result = await p.run({ iterations: 9, patience: 2 });
  assert.deepEqual([result.reason, result.exitCode], ["no keep in 2 iterations", 1]);
});

Deno.test("a tiebreak decides equal scores, and solved is kept even when worse", async () => {
  const say = (fields) => `echo '{"valid": true, ${fields}}' > reading`;
  await using p = pack({
    judge: "cat reading",
    judgeKeys: 'tiebreak_direction = "lower"',
    files: { "seed/reading": '{"valid": true, "score": 5}\n' },
    agent: inTurn(
      say('"score": 5, "tiebreak": 3'),
      say('"score": 5, "tiebreak": 4'),
      say('"score": 5, "tiebreak": 2'),
      say('"score": 1, "solved": true'),
      say('"score": 9'),
    ),
  });
  const solved = await p.run({ iterations: 5 });
  assert.deepEqual(decisions(solved), ["baseline", "keep", "discard", "keep", "keep"]);
  assert.deepEqual([solved.outcome, solved.exitCode], ["solved", 0]);
  const further = await p.run({ resume: true, earlyStop: false });
  assert.deepEqual([further.outcome, further.state.loop.best.score], ["finished", 9]);
});

Deno.test("an invalid baseline ends the run before any turn, unless it is skipped", async () => {
  const judge = `test -e ok && ${SCORE} || echo '{"valid": false, "note": "not built"}'`;
  await using strict = pack({ judge });
  const failed = await strict.run();
  assert.deepEqual([failed.outcome, failed.exitCode, strict.lines("turns")], ["error", 1, []]);
  assert.match(failed.reason, /baseline.*not built/);

  await using lax = pack({ judge, judgeKeys: "skip_baseline = true", agent: "touch ok" });
  const result = await lax.run({ iterations: 1 });
  assert.deepEqual([decisions(result), result.exitCode], [["baseline-skipped", "keep"], 0]);
});

Deno.test("P5: a judge that never reached the workspace is named, by a run and by check", async () => {
  await using p = pack();
  p.write({ "crucible.toml": p.read("crucible.toml").replace('inject = ["judge.sh"]', "") });
  const fix = /judge\.sh is in the pack but not in the workspace; add it to \[workspace\]\.inject/;
  assert.match((await checkPack(p.manifest, { env: p.env })).problems.join("\n"), fix);
  assert.match((await p.run()).reason, fix);
});

Deno.test("the world is snapshotted at each keep and restored at each discard", async () => {
  await using p = pack({
    agent: inTurn("echo 3 > value", "echo 1 > value", "rm value", "echo 4 > value"),
    tables: WORLD,
  });
  const result = await p.run({ iterations: 4 });
  assert.deepEqual(decisions(result), ["baseline", "keep", "discard", "discarded", "keep"]);
  assert.match(rows(result)[2].note, /^apply_cmd failed/);
  assert.deepEqual(p.lines("db"), ["3", "4"]);
  assert.equal(result.state.loop.best.kept_snap, `${p.git("rev-parse", "HEAD")}\tat-3,4`);
});

Deno.test("an authored graph grades its evidence, and its epilogue cannot undo the keep", async () => {
  await using p = pack({
    agent: inTurn(INCREMENT, `${INCREMENT}; touch broken`, INCREMENT),
    files: { "workflow.star": GRAPH },
  });
  const result = await p.run();
  assert.deepEqual(decisions(result), ["baseline", "keep", "discarded", "keep", "epilogue"]);
  const evidence = rows(result)[0].evidence.map(({ disposition }) => disposition);
  assert.deepEqual(evidence, ["passed", "failed", "passed"]);
  assert.match(rows(result)[1].note, /^shape failed/);
  assert.match(p.prompt(2), /^Carry on/);
  const { kept } = JSON.parse(p.read("told"));
  assert.deepEqual([kept.iter, kept.score, kept.sha], [3, 2, p.git("rev-parse", "HEAD")]);
  assert.equal(p.value(), 2);
  await p.run({ resume: true });
  assert.equal(p.lines("told").length, 1);
});

Deno.test("a custom workflow runs only with its capability", async () => {
  const source = `
turn = propose(name = "turn")
reading = command(name = "reading", run = "sh judge.sh", depends_on = [turn])
choice = decide(name = "choice", measurement = reading)
workflow(type = "custom", tasks = [turn, reading, choice])`;
  await using p = pack({ files: { "workflow.star": source } });
  await assert.rejects(p.run(), /--cap workflow\.custom/);
  const result = await p.run({ iterations: 1, capabilities: ["workflow.custom"] });
  assert.deepEqual(decisions(result), ["baseline", "keep"]);
});

Deno.test("the task lane commits each completed turn and measures nothing", async () => {
  const agent = inTurn(`${INCREMENT}; echo "Add one" > CANDIDATE.md`, `${INCREMENT}; exit 1`);
  await using p = pack({ judge: null, agent });
  const result = await p.run({ iterations: 2 });
  assert.deepEqual(decisions(result), ["baseline-skipped", "keep", "discarded"]);
  assert.deepEqual([p.log(), p.value(), result.exitCode], [["iter 1: keep (Add one)"], 1, 0]);
  assert.deepEqual([result.state.loop.start.gate, rows(result)[0].score], ["task", null]);
  await assert.rejects(p.run({ parallel: 2 }), /needs a \[judge\]/);
});

Deno.test("preflight repeats over modes, hands on a digest and can give the baseline", async () => {
  const tables = `
[preflight]
commands = ['echo "{\\"digest\\": \\"d-\\"\\"{mode}\\"}" | tr -d "\\n" | sed "s/\\"\\"//"', 'echo {digest} >> "$PACK/seen"']
baseline = '''echo '{"score": 1.5}' '''
[measure.build.mutable_kwargs]
mode = ["a", "b"]`;
  await using p = pack({ tables });
  const result = await p.run({ iterations: 1 });
  assert.deepEqual([p.lines("seen"), result.state.loop.best.score], [["d-b"], 1.5]);

  await using broken = pack({ tables: '[preflight]\ncommands = ["echo no GPU >&2; exit 3"]' });
  assert.match((await broken.run()).reason, /preflight failed.*exit 3: no GPU/);
  assert.deepEqual(broken.lines("turns"), []);
});

Deno.test("the prompt fills its template once, and only iteration 1 sees the seed diff", async () => {
  await using p = pack({
    agentKeys: 'method_prompt = "method.md"\nseed_diff = "seed.diff"',
    files: { "method.md": "\ufeffG={{GOAL}}\r\nS={{STATUS}}\r\n", "seed.diff": "+an idea\n" },
  });
  await p.run({ iterations: 2, goal: " $& {{STATUS}} " });
  assert.match(p.prompt(1), /^G=\$& \{\{STATUS\}\}\nS=score: best so far 0 /);
  assert.match(p.prompt(1), /not yet applied[^]*\+an idea/);
  assert.doesNotMatch(p.prompt(2), /an idea|judge\.sh/);
});

Deno.test("T2: a note stays text in RESULTS.md, and a second run lists the first's rows", async () => {
  const agent =
    `${INCREMENT}; printf 'a|b <script>\\nmore' > CANDIDATE.md; ln -sf "$PACK/victim" RESULTS.md`;
  await using p = pack({ agent, files: { victim: "untouched" } });
  await p.run({ iterations: 1 });
  await p.run({ iterations: 1 });
  const [earlier, now] = p.read("workspace/RESULTS.md").split("## This run");
  assert.match(earlier, /## Earlier runs[^]*\| 1 \| keep \|/);
  assert.ok(now.includes("| 1 | keep | a\\|b \\<script> |"), now);
  assert.deepEqual([p.read("victim"), p.value()], ["untouched", 2]);
});

Deno.test("a composite keeps and discards its components together", async () => {
  const component = (name) => ({
    [`${name}/crucible.toml`]: `[workspace]
setup_cmd = "mkdir workspace && echo 0 > workspace/value"
[agent]\ngoal = "x"\n[judge]\nmeasure_cmd = "true"\ndirection = "higher"`,
  });
  await using root = scratch({
    ...component("a"),
    ...component("b"),
    "both/crucible.toml": `[composite]\nname = "both"
[[component]]\ndomain = "a"\n[[component]]\ndomain = "b"
[agent]\nbackend = "command"\ngoal = "Raise the sum."
agent_cmd = '''${
      inTurn("echo 2 > a/value; echo 1 > b/value", "echo 5 > a/value; echo -9 > b/value")
    }'''
[judge]\ndirection = "higher"
measure_cmd = '''echo "{\\"valid\\": true, \\"score\\": $(($(cat a/value) + $(cat b/value)))}"'''`,
  });
  const result = await runResearch(root.path("both/crucible.toml"), { iterations: 2 });
  assert.deepEqual(decisions(result), ["baseline", "keep", "discard"]);
  for (const [name, value] of [["a", "2"], ["b", "1"]]) {
    const dir = root.path("both/workspace", name);
    assert.deepEqual([git(dir, "show", "HEAD:value"), git(dir, "status", "-s")], [value, ""]);
  }
});
