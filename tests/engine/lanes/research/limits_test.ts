import assert from "node:assert/strict";
import { summaryLines } from "../../../../engine/views/loop_summary.ts";
import { until } from "../../../support/mod.ts";
import { costing, decisions, GRAPH, INCREMENT, inTurn, pack, rows, SCORE } from "./support.ts";

const failing = (message) => `echo '{"v":1,"kind":"error","message":"${message}"}'; exit 1`;
const OVERSPEND = `echo '{"v":1,"kind":"tokens","cost_usd":5}'; sleep 300`;

Deno.test("P6: a candidate that hangs the judge is discarded, and the loop goes on", async () => {
  for (const files of [{}, { "workflow.star": GRAPH }]) {
    await using p = pack({
      agent: inTurn("touch hang", INCREMENT),
      judge: `test -e hang && sleep 300; ${SCORE}`,
      judgeKeys: 'timeout = "2s"',
      files,
    });
    const [hung, next] = rows(await p.run({ iterations: 2 }));
    assert.match(`${hung.decision} ${hung.note}`, /^discard.*timed out/);
    assert.equal(next.decision, "keep");
  }
});

Deno.test("a turn or an apply_cmd that outlasts its limit discards the candidate", async () => {
  await using p = pack({
    agent: inTurn(`${INCREMENT}; sleep 300`, "touch hang", INCREMENT),
    agentKeys: 'timeout = "2s"',
    tables: '[world]\napply_cmd = "test ! -e hang || sleep 300"\ntimeout = "2s"',
  });
  const result = await p.run();
  assert.deepEqual(decisions(result), ["baseline", "discarded", "discarded", "keep"]);
  assert.match(rows(result)[0].note, /^the turn timed out/);
  assert.match(rows(result)[1].note, /^apply_cmd timed out after 2s/);
  assert.equal(p.value(), 1);
});

Deno.test("M2: a turn that passes the ceiling is ended, then measured if it left a change", async () => {
  await using changed = pack({ agent: `${INCREMENT}; ${OVERSPEND}` });
  const kept = await changed.run({ maxCost: 1 });
  assert.deepEqual([decisions(kept), kept.outcome], [["baseline", "keep"], "budget"]);

  await using idle = pack({ agent: OVERSPEND });
  const dropped = await idle.run({ maxCost: 1 });
  assert.deepEqual([decisions(dropped), dropped.state.spent], [["baseline", "discarded"], 5]);
});

Deno.test("a ceiling lifts the default of 3 iterations, and a higher one carries on", async () => {
  await using p = pack({ agent: `${INCREMENT}; ${costing(0.25)}` });
  assert.equal((await p.run({ maxCost: 1 })).outcome, "budget");
  await p.run({ resume: true });
  assert.equal(p.value(), 4);
  const result = await p.run({ resume: true, maxCost: 1.5 });
  assert.deepEqual([p.value(), result.state.spent], [6, 1.5]);
});

Deno.test("the time ceiling ends a running step, and a resume does not repeat the turn", async () => {
  await using p = pack({
    judge: `test "$(cat value)" = 0 || test -e "$PACK/quick" || sleep 300; ${SCORE}`,
  });
  let cut = await p.run({ iterations: 1, maxSecs: 2 });
  assert.deepEqual([cut.outcome, p.value()], ["budget", 0]);
  p.write({ quick: "" });
  const turnHadEnded = cut.state.plans.get("1/0")?.rows.get("propose")?.status === "pass";
  cut = await p.run({ resume: true, maxSecs: 600 });
  assert.deepEqual(decisions(cut), ["baseline", "keep"]);
  if (turnHadEnded) assert.equal(p.lines("turns").length, 1);
});

Deno.test("M4: a turn that dies on transport uses no iteration, and three stall the run", async () => {
  const agent = `${INCREMENT}; test -e "$PACK/up" || { ${failing("API Error: 529 overloaded")}; }`;
  await using p = pack({ agent, files: { "STEER.md": "Mind the gap." } });
  const stalled = await p.run({ iterations: 1 });
  assert.deepEqual([stalled.outcome, p.value()], ["stalled", 0]);
  assert.deepEqual(decisions(stalled), ["baseline", "infra-dead", "infra-dead", "infra-dead"]);
  p.write({ up: "" });
  const resumed = await p.run({ resume: true });
  assert.deepEqual([resumed.outcome, p.log()], ["finished", ["iter 1: keep (score = 1)"]]);
  assert.match(p.prompt(1), /Mind the gap/);
});

Deno.test("M4: a quota's reset is waited for once, and a bad key ends the run at once", async () => {
  await using quota = pack({ agent: failing("usage limit reached, try again in 0.1s") });
  assert.deepEqual([(await quota.run()).outcome, quota.lines("turns").length], ["stalled", 2]);

  await using key = pack({ agent: failing("401 invalid x-api-key") });
  const { outcome, reason } = await key.run();
  assert.deepEqual([outcome, key.lines("turns").length], ["error", 1]);
  assert.match(reason, /invalid x-api-key/);
});

Deno.test("M3: a run that only an unenforceable ceiling bounds still ends", async () => {
  const unpriced = `echo '{"kind":"tokens","model":"no-such-model","input":1000,"output":10}'`;
  await using p = pack({ agent: `${INCREMENT}; ${unpriced}` });
  const { outcome, reason, state } = await p.run({ maxCost: 5 });
  assert.deepEqual([outcome, state.loop.iterations], ["finished", 3]);
  assert.match(reason, /cost is unknown/);
  assert.match(summaryLines(state, { manifest: "m" }).at(-1), /--resume --iterations 6 /);
  assert.equal((await p.run({ resume: true, iterations: 6 })).state.loop.iterations, 6);
});

Deno.test("so does one whose turns all fail at no cost", async () => {
  await using p = pack({ agent: "exit 127" });
  assert.match((await p.run({ maxCost: 5 })).reason, /^20 iterations in a row failed/);
});

Deno.test("a run that is stopped during setup resumes with its flags and ceilings", async () => {
  await using p = pack();
  const slow = "test -e began || { touch began; sleep 300; }; cp -R";
  p.write({ "crucible.toml": p.read("crucible.toml").replace("cp -R", slow) });
  const stop = new AbortController();
  const running = p.run({ iterations: 1, maxCost: 2, signal: stop.signal });
  await until(() => p.exists("began"));
  stop.abort();
  await assert.rejects(running);
  const { state } = await p.run({ resume: true });
  assert.deepEqual([state.loop.iterations, state.maxCost, p.value()], [1, 2, 1]);
});

Deno.test("a run whose signal has already aborted is stopped, and touches nothing", async () => {
  await using p = pack();
  const { outcome, exitCode } = await p.run({ signal: AbortSignal.abort() });
  assert.deepEqual([outcome, exitCode, p.exists("state")], ["stopped", 1, false]);
});

Deno.test("a patience that the iterations leave no room for draws a note", async () => {
  await using p = pack({ agent: "true" });
  const notes = [];
  const onEvent = ({ kind, msg }) => kind === "note" && notes.push(msg);
  await p.run({ patience: 3, onEvent });
  assert.deepEqual(notes, []);
  await p.run({ patience: 4, onEvent });
  assert.match(notes.join("\n"), /--patience 4 cannot end a run of 3 iterations/);
});

Deno.test("R3: a run that has lost its commits is not offered a resume", async () => {
  await using p = pack({ agent: "rm -rf .git ../state/workspace.spare" });
  const { reason, state } = await p.run();
  assert.match(reason, /--fresh/);
  assert.doesNotMatch(summaryLines(state, { manifest: "m" }).join("\n"), /--resume/);
});
