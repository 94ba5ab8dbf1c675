// Each flag of a loop, given on the command line. What the options do is tested with the engine.

import assert from "node:assert/strict";
import { costing, GRAPH, INCREMENT, pack } from "../engine/lanes/research/support.ts";
import { claudeResult, emit } from "../support/fake_harness.ts";
import { crucible, events } from "../support/mod.ts";

const run = (p, ...args) => crucible(args, { cwd: p.dir, env: p.env });

async function ending(p, ...args) {
  const { stderr } = await run(p, ...args);
  const [shutdown] = events(p.path("state"), "shutdown").slice(-1);
  assert.ok(shutdown, stderr);
  return [shutdown.outcome, events(p.path("state"), "row").length - 1];
}

Deno.test("solved ends a run, unless --no-early-stop is given", async () => {
  await using p = pack({
    judge: `grep -q 0 value && s=false || s=true
echo "{\\"valid\\": true, \\"score\\": $(cat value), \\"solved\\": $s}"`,
  });
  assert.deepEqual(await ending(p, "--iterations", "2"), ["solved", 1]);
  assert.deepEqual(await ending(p, "--iterations", "2", "--no-early-stop"), ["finished", 2]);
});

Deno.test("--max-cost, --max-time and --patience each end a run", async () => {
  await using paid = pack({ agent: `${INCREMENT}\n${costing(0.25)}` });
  assert.deepEqual(await ending(paid, "--max-cost", "1"), ["budget", 4]);
  await using slow = pack({ agent: "sleep 300" });
  assert.equal((await ending(slow, "--max-time", "1s"))[0], "budget");
  await using idle = pack({ agent: "true" });
  assert.deepEqual(await ending(idle, "--iterations", "9", "--patience", "2"), ["finished", 2]);
});

Deno.test("--wide and --wide-keep override [search]", async () => {
  await using p = pack({
    agent: "echo $CRUCIBLE_CANDIDATE > value",
    tables: '[search]\nwide = 1\napproaches = ["One", "Two", "Three"]',
  });
  const { stdout } = await run(p, "--wide", "3", "--wide-keep", "2", "--iterations", "0", "--json");
  const wide = JSON.parse(stdout).rows.slice(1).map(({ score, decision }) =>
    `${score} ${decision}`
  );
  assert.deepEqual(wide.sort(), ["1 wide-discard", "2 wide-keep", "3 wide-keep"]);
  const { code, stderr } = await run(p, "--wide-keep", "2");
  assert.equal(code, 2);
  assert.match(stderr, /--wide-keep needs --wide/);
});

Deno.test("--ui headless prints the rows, and --ui stream only the summary", async () => {
  await using p = pack();
  const printed = async (mode) => (await run(p, "--iterations", "1", "--ui", mode)).stdout;
  assert.match(await printed("headless"), /^iter 1 +keep[^]*^finished: /m);
  assert.match(await printed("stream"), /^\s*finished: /);
  assert.equal(events(p.path("state"), "row").length, 2);
});

Deno.test("--goal beats --goal-file, which beats the manifest", async () => {
  await using p = pack({ files: { "goal.md": "From the file." } });
  await run(p, "--iterations", "1", "--goal-file", "goal.md");
  assert.match(p.prompt(1), /From the file\./);
  await run(p, "--iterations", "1", "--goal-file", "goal.md", "--goal", "From the flag.");
  assert.match(p.prompt(1), /From the flag\./);
  assert.doesNotMatch(p.prompt(1), /From the file|Raise the value/);
});

Deno.test("--harness, --model and --effort reach the harness's program", async () => {
  const claude = `#!/bin/sh
if [ "$1" = auth ]; then echo '{"loggedIn": true}'; exit; fi
echo "$@" > "$PACK/argv"; cat > /dev/null; ${INCREMENT}; ${emit(claudeResult())}`;
  await using p = pack({ agentKeys: 'harness = "pi"', files: { "bin/claude": claude } });
  p.write({ "crucible.toml": p.read("crucible.toml").replace('"command"', '"local"') });
  p.env.PATH = `${p.path("bin")}:${p.env.PATH}`;
  const flags = [
    "--harness",
    "claude",
    "--model",
    "my-model",
    "--effort",
    "low",
    "--max-cost",
    "none",
  ];
  assert.deepEqual(await ending(p, "--iterations", "1", ...flags), ["finished", 1]);
  assert.match(p.read("argv"), /--model[ =]my-model/);
  assert.match(p.read("argv"), /--effort[ =]low/);
});

Deno.test("a graph compiled into the manifest runs without its source", async () => {
  await using p = pack({ files: { "workflow.star": GRAPH } });
  assert.equal((await run(p, "plan", "compile-workflow", "--manifest", "crucible.toml")).code, 0);
  Deno.removeSync(p.path("workflow.star"));
  assert.equal((await run(p, "--iterations", "1", "--graph-loop")).code, 0);
  const tasks = events(p.path("state"), "task_result").map(({ task }) => task);
  assert.ok(["shape", "points", "grade", "tell"].every((name) => tasks.includes(name)), `${tasks}`);
});

Deno.test("a candidate's judge is told the baseline's total, and the row keeps its detail", async () => {
  await using p = pack({
    judgeKeys: "exact = true",
    judge: `echo "\${CRUCIBLE_BASELINE_TOTAL-unset}" >> "$PACK/told"
echo "{\\"valid\\": true, \\"score\\": $(cat value), \\"detail\\": {\\"total\\": $(($(cat value) + 40))}}"
echo "this line is not the reading"`,
  });
  await run(p, "--iterations", "2");
  assert.deepEqual(p.lines("told"), ["unset", "40", "40"]);
  assert.match(p.read("workspace/RESULTS.md"), /\| 2 \| keep .*total.*42/);
});
