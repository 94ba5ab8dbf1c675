import assert from "node:assert/strict";
import { events } from "../../../support/mod.ts";
import { costing, decisions, GRAPH, INCREMENT, inTurn, pack, SCORE, WORLD } from "./support.ts";

/** What must be the same after any crash. */
function outcomeOf(p, { state, outcome }) {
  return {
    outcome,
    history: p.git("log", "--format=%T %s"),
    status: p.git("status", "--porcelain"),
    world: p.lines("db"),
    results: p.read("workspace/RESULTS.md"),
    rows: state.loop.rows.map(({ ts: _, secs: _s, commit: _c, kept_snap, cost_usd: _u, ...row }) =>
      JSON.parse(JSON.stringify({ ...row, token: kept_snap?.split("\t")[1] }))
    ),
    noise: state.loop.noise,
  };
}

/** Cuts the journal after each event that `wanted` picks, mid-way through the next, and resumes. */
async function survivesCuts(p, options, wanted = () => true) {
  const expected = outcomeOf(p, await p.run(options));
  const lines = p.read("state/session.jsonl").split("\n").slice(0, -1);
  const all = lines.map((line) => JSON.parse(line));
  const isTurn = ({ task_kind, attempts }) => task_kind === "engine_propose" && attempts > 0;
  // Before its first snapshot a run knows nothing of the world, so that starts as it first did.
  const baseline = all.findIndex(({ kind }) => kind === "row");
  for (let kept = 0; kept < lines.length; kept++) {
    if (kept > 0 && !wanted(all[kept - 1], kept)) continue;
    const torn = lines[kept].slice(0, kept % lines[kept].length);
    const journal = [...lines.slice(0, kept), torn].join("\n");
    p.write({ "state/session.jsonl": journal, turns: "", db: kept > baseline ? "junk\n" : "" });
    const result = await p.run({ resume: true });
    const where = `after event ${kept}: ${lines[kept - 1]?.slice(0, 150)}`;
    assert.deepEqual(outcomeOf(p, result), expected, where);
    assert.equal(p.lines("turns").length, all.slice(kept).filter(isTurn).length, where);
  }
  return expected;
}

/** The larger runs are cut at every row and at a sample of the rest, unless EVERY_CUT is set. */
const sampled = ({ kind }, index) =>
  Deno.env.has("EVERY_CUT") || kind === "row" ||
  (index % 3 === 0 && /^(task_result|reading|iteration_|escalation)/.test(kind));

Deno.test("R1: a loop with a world resumes from every event to the same result", async () => {
  await using p = pack({
    agent: `${costing(0.1)}\n` +
      inTurn(`echo 2 > value; echo Two > CANDIDATE.md`, "echo 1 > value"),
    tables: WORLD,
  });
  const { rows } = await survivesCuts(p, { iterations: 2 });
  assert.deepEqual(rows.map(({ decision }) => decision), ["baseline", "keep", "discard"]);
});

Deno.test("R1: so does a wide round, then parallel candidates", async () => {
  await using p = pack({
    agent: "echo $((CRUCIBLE_ITERATION * 5 + 3 - CRUCIBLE_CANDIDATE)) > value",
    tables: `${WORLD}[search]\nwide = 2\npolicy_k = 2\napproaches = ["a", "b"]`,
  });
  const { world } = await survivesCuts(p, { iterations: 1, parallel: 2 }, sampled);
  assert.deepEqual(world, ["2", "8"]);
});

Deno.test("R1: so does a trial of the noise rule, ending in the same state", async () => {
  await using p = pack({ tables: `${WORLD}[judge.noise]\nalpha = 0.5\n` });
  const { rows, noise } = await survivesCuts(p, { iterations: 1 }, sampled);
  assert.ok(rows[1].decision === "keep" && rows[1].pairs > 0 && noise.clock > 6);
});

Deno.test("R1: so does an authored graph with an epilogue, and an escalation", async () => {
  await using graph = pack({ files: { "workflow.star": GRAPH }, tables: WORLD });
  await survivesCuts(graph, { iterations: 1 }, sampled);
  const agent = `${INCREMENT}; echo '{"reason": "no access"}' > ESCALATION.json`;
  await using p = pack({ agent, tables: WORLD });
  assert.equal((await survivesCuts(p, {}, sampled)).outcome, "escalated");
});

Deno.test("an interrupted run is restored, and resumes without repeating its turn", async () => {
  await using p = pack({
    judge: `test "$(cat value)" = 2 -a ! -e "$PACK/quick" && sleep 300; ${SCORE}`,
  });
  const interrupt = new AbortController();
  const onEvent = ({ kind, task, iter }) => {
    if (kind === "task_started" && task === "measure" && iter === 2) interrupt.abort();
  };
  const stopped = await p.run({ onEvent, signal: interrupt.signal });
  assert.deepEqual([stopped.outcome, p.value()], ["stopped", 1]);
  p.write({ quick: "", "judge.sh": "exit 1" });
  const resumed = await p.run({ resume: true });
  assert.deepEqual([p.value(), p.lines("turns")], [3, ["1.0", "2.0", "3.0"]]);
  assert.match(resumed.state.notes.join(), /the pack has changed/);
  assert.equal(events(resumed.stateDir, "start").length, 1);
});

Deno.test("after a power loss, resume falls back to the last intact commit", async () => {
  await using p = pack();
  await p.run({ iterations: 2 });
  const lost = p.git("rev-parse", "HEAD");
  Deno.removeSync(p.path("workspace/.git/objects", lost.slice(0, 2), lost.slice(2)));
  const result = await p.run({ resume: true, iterations: 3 });
  assert.deepEqual(p.log(), ["iter 1: keep (score = 1)", "iter 3: keep (score = 2)"]);
  assert.deepEqual(decisions(result), ["baseline", "keep", "keep", "keep"]);
  assert.ok(result.state.loop.rows[2].lost);
});
