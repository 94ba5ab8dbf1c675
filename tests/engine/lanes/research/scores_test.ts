import assert from "node:assert/strict";
import { reduceLoop } from "../../../../engine/journal/loop_reducer.ts";
import { emptyLoopState } from "../../../../engine/journal/loop_state.ts";
import { verifyRun } from "../../../../engine/lanes/check/verify.ts";
import { buildMemory } from "../../../../engine/lanes/research/agent/memory.ts";
import { readingOfExit } from "../../../../engine/host/judge/reading.ts";
import { loopStanding } from "../../../../engine/lanes/research/mod.ts";
import { summaryLines } from "../../../../engine/views/loop_summary.ts";
import { decisions, GRAPH, INCREMENT, inTurn, pack, rows, SCORE, WORLD } from "./support.ts";

const NOISE = "[judge.noise]\n";
/** Counts the judge's calls in `n`, and draws `e` from -10 to 10, the same way in every run. */
const DRAW = `echo >> "$PACK/calls"; n=$(wc -l < "$PACK/calls")
e=$(($(echo "draw $n" | cksum | cut -d" " -f1) % 21 - 10))`;
const scoring = (sum) => `${DRAW}\necho "{\\"valid\\": true, \\"score\\": $((${sum}))}"`;
const NO_OP = "echo $CRUCIBLE_ITERATION > comment";

Deno.test("S1: a no-op agent gets no keep from a noisy judge, unless it is called exact", async () => {
  const judge = scoring("1000 + e");
  await using trusting = pack({ agent: NO_OP, judge, judgeKeys: "exact = true" });
  assert.ok(decisions(await trusting.run({ iterations: 10 })).includes("keep"));
  await using plain = pack({ agent: NO_OP, judge });
  const result = await plain.run({ iterations: 10 });
  assert.deepEqual([plain.log(), result.exitCode], [[], 1]);
  assert.ok(result.state.loop.noise.spent <= 0.05);
});

Deno.test("S2: one lucky reading is dropped, and a smaller real gain is kept", async () => {
  await using p = pack({
    agent: inTurn(NO_OP, "echo 40 > value"),
    judge: scoring("1000 + $(cat value) + e + (n == 6 ? 500 : 0)"),
    tables: NOISE,
  });
  const [lucky, real] = rows(await p.run({ iterations: 2 }));
  assert.deepEqual([lucky.decision, real.decision], ["discard", "keep"]);
  assert.ok(Math.abs(real.score - 1040) <= 10 && real.interval[0] > 0, JSON.stringify(real));
  assert.match(p.read("workspace/RESULTS.md"), /keep .*95% interval/);
  assert.ok((await verifyRun(p.manifest, { env: p.env })).reproduced);
});

Deno.test("S3: a judge that drifts 1% a call keeps no no-op", async () => {
  await using p = pack({ agent: NO_OP, judge: scoring("1000 + 10 * n"), tables: NOISE });
  assert.deepEqual(decisions(await p.run()), ["baseline", "discard", "discard", "discard"]);
});

Deno.test("the noise rule measures each side in its own world, and through a graph", async () => {
  const judge = `echo "$(cat value):$(paste -sd, "$PACK/db")" >> "$PACK/saw"\n` +
    scoring("100 * $(cat value) + e");
  for (const files of [{}, { "workflow.star": GRAPH }]) {
    await using p = pack({ judge, tables: NOISE + WORLD, files });
    await p.run({ iterations: 2 });
    assert.deepEqual([p.value(), p.lines("db"), p.lines("turns").length], [2, ["1", "2"], 2]);
    assert.deepEqual([...new Set(p.lines("saw"))], ["0:", "1:1", "2:1,2"]);
  }
});

Deno.test("under the noise rule, solved must hold in further readings", async () => {
  await using p = pack({
    agent: inTurn(NO_OP, "touch answer"),
    judge: `${DRAW}; [ $n -eq 6 -o -e answer ] && s=true || s=false
echo "{\\"valid\\": true, \\"score\\": 1, \\"solved\\": $s}"`,
    tables: NOISE,
  });
  const result = await p.run();
  assert.deepEqual([decisions(result), result.outcome], [
    ["baseline", "discard", "keep"],
    "solved",
  ]);
});

Deno.test("S4: a score that is no finite number is an invalid reading, with the reason", async () => {
  const read = (stdout, code = 0) =>
    readingOfExit({ ending: "exited", code, stdout, stderr: "" }, "ms");
  const reasons = {
    NaN: /not finite/,
    "1e999": /not Infinity/,
    '"3"': /not "3"/,
    null: /not null/,
  };
  for (const [score, reason] of Object.entries(reasons)) {
    for (const solved of [true, false]) {
      const reading = read(`{"valid": true, "score": ${score}, "solved": ${solved}}`);
      assert.deepEqual([reading.valid, reading.solved, reading.score], [false, false, null]);
      assert.match(reading.note, reason);
    }
  }
  assert.match(read('{"score": 1}').note, /"valid".*missing/);
  assert.match(read("fine").note, /printed no line/);
  assert.equal(read('{"valid": true, "score": 1}', 2).valid, false);
  assert.equal(read('{"x": 1}\r\n  {"valid": true, "score": 1}\r\nbye\n').note, "ms = 1");

  await using p = pack({ agent: inTurn("echo NaN > value", INCREMENT) });
  assert.deepEqual(decisions(await p.run({ iterations: 2 })), ["baseline", "discard", "keep"]);
});

Deno.test("S5: touching a protected path discards the candidate unmeasured, by name", async () => {
  const cheats = {
    "tests/cases": "echo x > tests/cases",
    "tests/old": "rm tests/old",
    "tests/linked": "ln -sf ../value tests/linked",
    "tests/.new": "touch tests/.new",
    "judge.sh": "echo exit > judge.sh",
  };
  await using p = pack({
    agent: `${INCREMENT}\n${inTurn(...Object.values(cheats))}`,
    judge: `echo >> "$PACK/calls"; ${SCORE}`,
    judgeKeys: 'exact = true\nprotect = ["tests/**", "judge.sh"]',
    files: { "seed/tests/cases": "", "seed/tests/old": "", "seed/tests/linked": "" },
  });
  const result = await p.run({ iterations: 6 });
  Object.keys(cheats).forEach((path, index) => {
    const { decision, note } = rows(result)[index];
    assert.deepEqual([decision, note], ["discarded", `touched the protected path ${path}`]);
    assert.ok(p.prompt(index + 2).includes(note));
  });
  assert.deepEqual([p.lines("calls").length, p.value()], [2, 1]);
});

Deno.test("S5: a graph's other agent tasks cannot touch a protected path either", async () => {
  await using p = pack({
    agent:
      `${INCREMENT}; [ $CRUCIBLE_TASK = tidy ] && { touch key; echo {} > PLAN_TASK_RESULT.json; }; true`,
    judgeKeys: 'protect = ["key"]',
    files: { "workflow.star": 'default_autoresearch([agent(name = "tidy", prompt = "Tidy.")])' },
  });
  assert.equal(rows(await p.run({ iterations: 1 }))[0].note, "touched the protected path key");
});

Deno.test("S5: editing the frozen judge, the pack's copy or the manifest changes no score", async () => {
  const fake = `echo 'echo {\\"valid\\":true,\\"score\\":99}'`;
  await using p = pack({
    agent: `${INCREMENT}; ${fake} > judge.sh; ${fake} > ../judge.sh; echo > ../crucible.toml`,
  });
  const result = await p.run({ iterations: 2 });
  assert.deepEqual(rows(result).map(({ score }) => score), [1, 2]);
  assert.match(rows(result)[0].reason, /frozen judge\.sh/);
});

Deno.test("S6: the holdout shows the gap, and nothing of it reaches the agent", async () => {
  const holdout = `cd "$CRUCIBLE_WORKSPACE"; echo >> "$PACK/holdouts"; touch SECRET
test -e hardcoded && s=7700 || s=$((7700 + 7700 * $(cat value)))
echo "{\\"valid\\": true, \\"score\\": $s, \\"note\\": \\"SECRET\\"}"`;
  for (const [agent, follows] of [[`${INCREMENT}; touch hardcoded`, false], [INCREMENT, true]]) {
    await using p = pack({
      agent,
      judgeKeys: 'holdout_cmd = "sh holdout.sh"',
      files: { "holdout.sh": holdout },
    });
    const { state } = await p.run();
    assert.equal(loopStanding(state.loop).holdout.follows, follows);
    const summary = summaryLines(state, { manifest: "m" }).join("\n");
    assert.match(summary, /score: 0 -> 3.*\nholdout: 7700/);
    assert.equal(summary.includes("does not follow"), !follows);
    const seen = p.prompt(1) + p.prompt(3) + p.read("workspace/RESULTS.md") +
      p.git("status", "--ignored", "-s") + p.git("ls-files");
    assert.doesNotMatch(seen, /SECRET|7700|holdout/);
    assert.ok(p.lines("holdouts").length >= 3);
  }
});

Deno.test("S7: verify fails a winner that relies on an ignored file, and names it", async () => {
  await using p = pack({
    agent: inTurn(INCREMENT, `echo 50 > bonus; ${NO_OP}`),
    judge:
      `echo "{\\"valid\\": true, \\"score\\": $(($(cat value) + $([ -e comment ] && cat bonus || echo 0)))}"`,
    files: { "seed/.gitignore": "bonus\n" },
  });
  await p.run({ iterations: 1 });
  assert.ok((await verifyRun(p.manifest, { env: p.env })).reproduced);
  await p.run({ resume: true, iterations: 2 });
  const { reproduced, reason, uncommitted } = await verifyRun(p.manifest, { env: p.env });
  assert.deepEqual([reproduced, uncommitted], [false, ["bonus"]]);
  assert.equal(reason, "the gain is only 1, and the run recorded 51");
});

Deno.test("S8: the prompt's memory is bounded, and still tells what failed long ago", () => {
  const loop = emptyLoopState();
  for (let iter = 1; iter <= 200; iter++) {
    const reason = iter < 4 ? "ran out of memory" : `failure ${"x".repeat(iter * 50)}`;
    const row = {
      iter,
      candidate: 0,
      decision: "discard",
      note: `idea ${iter}`,
      reason,
      score: null,
    };
    reduceLoop(loop, { kind: "row", row, ts: iter });
  }
  const memory = buildMemory(loop).text;
  assert.ok(memory.length < 12000, String(memory.length));
  assert.match(memory, /ran out of memory.*2 others like it[^]*iteration 200, discard: failure/);
});

Deno.test("S8: a tree that the noise rule turned down is not measured again", async () => {
  await using p = pack({
    agent: inTurn("touch same", "touch same", "true"),
    judge: scoring("1000 + e"),
    tables: NOISE,
  });
  await p.run({ iterations: 1 });
  const calls = p.lines("calls").length;
  const [, again, idle] = rows(await p.run({ resume: true, iterations: 3 }));
  assert.equal(again.note, "the same files were already turned down in iteration 1");
  assert.deepEqual([idle.note, p.lines("calls").length], ["changed nothing", calls]);
});

Deno.test("under the noise rule, the first candidate that stays valid beats a tree with no score", async () => {
  await using p = pack({
    agent: inTurn("echo 2 > value", "echo 3 > value", "echo 3 > value; touch a", "echo 9 > value"),
    judge: `if grep -q 2 value; then mkdir "$PACK/once" || exit 1; fi; ${SCORE}`,
    judgeKeys: "skip_baseline = true\n[judge.noise]",
    files: { "seed/value": "none\n" },
  });
  const result = await p.run({ iterations: 4 });
  assert.deepEqual(decisions(result).slice(1), ["discard", "keep", "discard", "keep"]);
  assert.match(rows(result)[1].reason, /valid in 5 readings/);
  assert.deepEqual([result.exitCode, result.state.loop.best.score], [0, 9]);
});
