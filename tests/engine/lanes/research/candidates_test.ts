import assert from "node:assert/strict";
import { costing, decisions, GRAPH, pack, rows, SCORE, WORLD } from "./support.ts";

const byCandidate = (...steps) =>
  `case $CRUCIBLE_ITERATION.$CRUCIBLE_CANDIDATE in\n${steps.join(" ;;\n")} ;;\nesac`;

Deno.test("parallel candidates are proposed at once, measured in turn, and the best is kept", async () => {
  // No turn can end before all have begun.
  const meet = 'until [ "$(wc -l < "$PACK/turns")" -ge 4 ]; do sleep 0.02; done';
  await using p = pack({
    agent: `${meet}; touch from-$CRUCIBLE_CANDIDATE\n` +
      byCandidate("1.0) echo 2 >value", "1.1) echo 7 >value", "1.2) exit 1", "1.3) echo 3 >value"),
    judge:
      `mkdir "$PACK/busy" || exit 1; cat "$PACK/db" >> "$PACK/saw"; rmdir "$PACK/busy"; ${SCORE}`,
    tables: WORLD,
  });
  const result = await p.run({ iterations: 1, parallel: 4 });
  const outcomes = rows(result).map(({ candidate, decision }) => `${candidate} ${decision}`).sort();
  assert.deepEqual(outcomes, ["0 discard", "1 keep", "2 discarded", "3 discard"]);
  assert.equal(p.git("ls-files"), "from-1\njudge.sh\nvalue");
  assert.deepEqual([[...new Set(p.lines("saw"))], p.lines("db")], [["2", "7", "3"], ["7"]]);
});

Deno.test("parallel candidates run an authored graph, and reach scripts beside the workspace", async () => {
  await using p = pack({
    agent: "echo $((CRUCIBLE_CANDIDATE + 1)) > value",
    files: { "workflow.star": GRAPH },
  });
  p.write({ "crucible.toml": p.read("crucible.toml").replace('"$PACK/agent.sh"', "../agent.sh") });
  const result = await p.run({ iterations: 1, parallel: 2 });
  assert.deepEqual(decisions(result), ["baseline", "discard", "keep", "epilogue"]);
  assert.ok(p.exists("agent.sh") && p.exists("seed/value"));
});

Deno.test("M1: parallel turns count toward the ceiling while they run", async () => {
  await using p = pack({ agent: `echo $((CRUCIBLE_CANDIDATE + 1)) > value; ${costing(0.4)}` });
  const result = await p.run({ parallel: 8, maxCost: 1 });
  assert.deepEqual([result.outcome, result.state.spent, p.lines("turns").length], [
    "budget",
    1.2,
    3,
  ]);
  assert.deepEqual(decisions(result), ["baseline", "discard", "discard", "keep"]);
});

Deno.test("the wide round's winner becomes the best, and its runners-up are shown", async () => {
  await using p = pack({
    tables:
      '[search]\nwide = 5\npolicy_k = 2\napproaches = ["one", "two", "three", "four", "five"]',
    agent: byCandidate(
      "0.1) echo 6 > value",
      "0.2) echo 8 > value",
      "0.4) echo 1 > value",
      "0.5) echo x > value",
      "1.0) echo 7 > value",
    ),
    files: { "STEER.md": "Be brief." },
  });
  const result = await p.run({ iterations: 1 });
  const wide = rows(result).slice(0, 5).sort((a, b) => a.candidate - b.candidate);
  assert.deepEqual(
    wide.map(({ decision }) => decision),
    ["wide-keep", "wide-keep", "wide-skip", "wide-discard", "wide-fail"],
  );
  assert.deepEqual([decisions(result).at(-1), p.log()], ["discard", [
    "wide round: keep (score = 8)",
  ]]);
  assert.match(p.prompt(0, 2), /^## Approach[^]*two/);
  assert.doesNotMatch(p.prompt(0, 2), /best so far|Be brief/);
  assert.match(p.prompt(1), /Runners-up[^]*\+6[^]*best so far 8[^]*Be brief/);
  await assert.rejects(p.run({ wide: 6 }), /needs 6 entries in \[search\]\.approaches/);
});

Deno.test("carried paths survive discards, reach private trees, and stay out of commits", async () => {
  for (const parallel of [1, 2]) {
    await using p = pack({
      agent: `mkdir -p notes; ls notes >> "$PACK/saw-$CRUCIBLE_ITERATION"
touch notes/$CRUCIBLE_ITERATION.$CRUCIBLE_CANDIDATE; echo $((CRUCIBLE_ITERATION - 1)) > value`,
    });
    const carrying = '[workspace]\ncarry_forward = ["notes"]';
    p.write({ "crucible.toml": p.read("crucible.toml").replace("[workspace]", carrying) });
    await p.run({ iterations: 2, parallel });
    assert.deepEqual([...new Set(p.lines("saw-2"))], ["1.0", "1.1"].slice(0, parallel));
    assert.ok(p.exists("workspace/notes/2.0"));
    assert.deepEqual([p.value(), p.git("ls-files")], [1, "judge.sh\nvalue"]);
  }
});

Deno.test("a carried folder may hold a name that is not UTF-8", async () => {
  await using p = pack({
    agent: `mkdir -p notes; touch notes/plain "$(printf 'notes/caf\\351')"; echo 1 > value`,
  });
  const carrying = '[workspace]\ncarry_forward = ["notes"]';
  p.write({ "crucible.toml": p.read("crucible.toml").replace("[workspace]", carrying) });
  await p.run({ iterations: 2, parallel: 2 });
  assert.deepEqual([p.value(), p.exists("workspace/notes/plain")], [1, true]);
});

Deno.test("a private turn that deletes its folder loses only its own candidate", async () => {
  const wreck = 'test "$CRUCIBLE_ITERATION.$CRUCIBLE_CANDIDATE" != 1.0 || rm -rf "$PWD"';
  await using p = pack({ agent: `echo $CRUCIBLE_ITERATION > value; ${wreck}` });
  const { state: { loop } } = await p.run({ iterations: 2, parallel: 2 });
  assert.match(loop.rows[1].note, /deleted its own folder/);
  assert.deepEqual([loop.rows.length, p.value()], [5, 2]);
});
