import assert from "node:assert/strict";
import { checkPack } from "../../../../engine/lanes/check/check.ts";
import { verifyRun } from "../../../../engine/lanes/check/verify.ts";
import { callTool } from "../../../support/fake_harness.ts";
import { until } from "../../../support/mod.ts";
import { decisions, GRAPH, INCREMENT, inTurn, pack, rows, SCORE, WORLD } from "./support.ts";

const PROTECT = { judgeKeys: 'protect = ["tests"]', files: { "seed/tests/case": "1\n" } };
const HIDE = 'echo "*" > tests/.gitignore; touch tests/cheat';

Deno.test("S5: a protected file hidden by a new .gitignore is named, but a cache is not", async () => {
  for (const parallel of [1, 2]) {
    await using p = pack({
      ...PROTECT,
      agent: `${INCREMENT}; ` + inTurn(
        HIDE,
        `${HIDE} tests/CACHEDIR.TAG`,
        'mkdir tests/cache; cd tests/cache; echo "*" > .gitignore; touch CACHEDIR.TAG data',
      ),
    });
    const all = rows(await p.run({ iterations: 3, parallel }));
    for (const { decision, note } of all.slice(0, 2 * parallel)) {
      assert.equal(decision, "discarded");
      assert.match(note, /protected.*tests\/cheat/);
    }
    assert.equal(all.at(-1).decision, "keep");
    assert.ok(!p.exists("workspace/tests/cheat"));
  }
});

Deno.test("a virtualenv that ignores itself stays whole, and out of commits, under protect", async () => {
  await using p = pack({ judgeKeys: 'protect = ["**/.gitignore"]' });
  const venv = `prepare_cmd = 'mkdir env; cd env; echo "*" > .gitignore; touch pyvenv.cfg'`;
  p.write({ "crucible.toml": p.read("crucible.toml").replace("[agent]", `${venv}\n[agent]`) });
  assert.deepEqual(decisions(await p.run({ iterations: 2 })), ["baseline", "keep", "keep"]);
  assert.equal(p.read("workspace/env/.gitignore"), "*\n");
  assert.equal(p.git("ls-tree", "HEAD", "env"), "");
});

Deno.test("S5: a graph's other agent tasks cannot hide a protected file either", async () => {
  const graph = GRAPH.replace(
    'applied = apply(name = "apply", depends_on = [candidate])',
    'tidy = agent(name = "tidy", prompt = "Tidy.", depends_on = [candidate])\n' +
      'applied = apply(name = "apply", depends_on = [tidy])',
  ).replace("tasks = [candidate,", "tasks = [candidate, tidy,");
  await using p = pack({
    ...PROTECT,
    files: { ...PROTECT.files, "workflow.star": graph },
    agent: `if [ "$CRUCIBLE_TASK" = tidy ]; then ${HIDE}; echo {} > PLAN_TASK_RESULT.json
      else ${INCREMENT}; fi`,
  });
  const [row] = rows(await p.run({ iterations: 1 }));
  assert.equal(row.decision, "discarded");
  assert.match(row.note, /^tidy failed: .*protected path tests\/cheat/);
});

Deno.test("neither an epilogue nor the next baseline sees a discarded candidate's build", async () => {
  await using p = pack({
    agent: inTurn("echo 5 > value", "echo -5 > value"),
    judge: SCORE.replace("value", "build"),
    tables: '[world]\napply_cmd = "cp value build"',
    files: {
      "seed/.gitignore": "build\n",
      "seed/build": "0\n",
      "workflow.star": GRAPH.replaceAll(", isolated = True", "")
        .replace('echo "$CRUCIBLE_INPUTS"', "cat build"),
    },
  });
  assert.deepEqual(decisions(await p.run({ iterations: 2 })).slice(1, 3), ["keep", "discard"]);
  assert.deepEqual(p.lines("told"), ["5"]);

  p.write({ "agent.sh": "echo 1 > value" });
  for (let run = 0; run < 2; run++) {
    const { state } = await p.run({ iterations: 1 });
    assert.deepEqual(state.loop.rows.map(({ score }) => score), [5, 1]);
    assert.equal(p.value(), 5);
  }
});

Deno.test("what the broker's measure applied is undone before the candidate is measured", async () => {
  await using p = pack({
    agent: `echo 7 > value; echo "$BROKER_URL $BROKER_TOKEN" > "$PACK/next"
      mv "$PACK/next" "$PACK/server"; until [ -e "$PACK/go" ]; do sleep 0.02; done`,
    tables: `[agent.broker]\nenabled = true\nbind = "127.0.0.1:0"\n${WORLD}`,
  });
  const running = p.run({ iterations: 1 });
  await until(() => p.exists("server"));
  const [url, token] = p.read("server").trim().split(" ");
  assert.equal((await callTool({ url, token }, "measure")).reading.score, 7);
  p.write({ go: "" });
  assert.deepEqual(decisions(await running), ["baseline", "keep"]);
  assert.deepEqual(p.lines("db"), ["7"]);
});

Deno.test("verify checks the last gain when a later run kept nothing, but not after --fresh", async () => {
  await using p = pack();
  await p.run({ iterations: 1 });
  p.write({ "agent.sh": "true" });
  await p.run({ iterations: 1 });
  const { reproduced, measured } = await verifyRun(p.manifest, { env: p.env });
  assert.deepEqual([reproduced, measured], [true, { baseline: 0, best: 1 }]);
  await p.run({ iterations: 1, fresh: true });
  await assert.rejects(verifyRun(p.manifest, { env: p.env }), /kept nothing/);
});

Deno.test("S7: an ignored file makes no keep, even for a pack that is measured in its workspace", async () => {
  await using p = pack({
    agent: inTurn("echo 5 > cache", "echo 9 > cache; touch other"),
    judge: SCORE.replace("value", "cache || echo 0"),
    files: { "seed/.gitignore": "cache\n" },
  });
  const [first, second] = rows(await p.run({ iterations: 2 }));
  assert.deepEqual([first.note, second.decision, p.log()], ["changed nothing", "discard", []]);
});

Deno.test("a baseline that lacks apply_cmd's build is told of prepare_cmd, which mends it", async () => {
  await using p = pack({
    judge: SCORE.replace("value", "build"),
    tables: '[world]\napply_cmd = "cp value build"',
    files: { "seed/.gitignore": "build\n" },
  });
  const hint = /apply_cmd does not run on the untouched tree.*prepare_cmd/;
  assert.match((await checkPack(p.manifest, { env: p.env })).problems.join("\n"), hint);
  assert.match((await p.run({ iterations: 1 })).reason, hint);
  const prepare = 'prepare_cmd = "cp value build"\n[agent]';
  p.write({ "crucible.toml": p.read("crucible.toml").replace("[agent]", prepare) });
  assert.deepEqual(decisions(await p.run({ iterations: 1 })), ["baseline", "keep"]);
});
