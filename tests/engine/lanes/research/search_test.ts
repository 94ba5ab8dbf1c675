import assert from "node:assert/strict";
import { paretoFront } from "../../../../engine/journal/archive.ts";
import { summaryLines } from "../../../../engine/views/loop_summary.ts";
import { treeLines } from "../../../../engine/views/search_text.ts";
import { LANDSCAPES, medianTurns } from "./simulate_search.ts";
import { costing, decisions, INCREMENT, inTurn, pack, rows, SCORE, WORLD } from "./support.ts";

const ADAPTIVE = '[search]\nstrategy = "adaptive"\n';
const scoreOf = (sum) => `echo "{\\"valid\\": true, \\"score\\": $((${sum}))}"`;
/** From 0, two steps lose before the third gains. */
const VALLEY = `case $(cat value) in 0) s=5 ;; 1) s=4 ;; 2) s=3 ;; 3) s=10 ;; *) s=0 ;; esac\n${
  scoreOf("s")
}`;

Deno.test("adaptive crosses a valley that stops greedy, and costs little on a smooth slope", () => {
  const { smooth, valley, hills } = LANDSCAPES;
  assert.ok(medianTurns(smooth, "adaptive") <= 1.15 * medianTurns(smooth, "greedy"));
  assert.equal(medianTurns(valley, "greedy", 1), 1000);
  assert.ok(medianTurns(valley, "adaptive", 21) < 200);
  assert.ok(medianTurns(hills, "adaptive", 21) < 400);
});

Deno.test("turns start from stepping stones, and the history has only what beat the best", async () => {
  await using p = pack({ cloned: "", judge: VALLEY, tables: ADAPTIVE });
  const { state } = await p.run({ iterations: 12 });
  const kept = state.loop.best;
  assert.deepEqual([kept.score, kept.move, p.value()], [10, "step", 3]);
  assert.match(kept.diff, /-2\n\+3/);
  assert.match(p.prompt(kept.iter), /The files are those of iteration \d+ \(3: /);
  assert.equal(p.log().at(-1), `iter ${kept.iter}: keep (score = 10)`);
  assert.match(
    treeLines(state.loop, 12).map(({ text }) => text).join("\n"),
    /^baseline {2}5\n├ 1 {2}4\n│ └ /,
  );
  const greedy = await p.run({ iterations: 99, fresh: true, strategy: "greedy" });
  assert.match(greedy.reason, /only repeats itself: the last 10 candidates/);
  assert.equal(greedy.state.loop.best.score, 5);
});

Deno.test("a slow turn holds up no other, and its gain is merged into the best with no turn", async () => {
  await using p = pack({
    cloned: "",
    agent: `case $CRUCIBLE_ITERATION.$CRUCIBLE_CANDIDATE in
1.0) until grep -q 2.1 "$PACK/turns"; do sleep 0.02; done; sed -i 1s/0/1/ both; echo Slow > CANDIDATE.md ;;
1.1) sed -i 5s/0/10/ both ;;
2.1) until grep -q Slow "$PACK/workspace/RESULTS.md"; do sleep 0.02; done ;;
esac`,
    judge: scoreOf("$(head -1 both) + $(tail -1 both)"),
    tables: ADAPTIVE,
    files: { "seed/both": "0\n.\n.\n.\n0\n" },
  });
  const result = await p.run({ iterations: 3, parallel: 2 });
  assert.deepEqual([result.reason, rows(result).length], ["3 iterations done", 6]);
  const { score, move, note } = result.state.loop.best;
  assert.deepEqual([score, move, note], [11, "combine", "Slow (from 1.1, on the best)"]);
  assert.equal(p.lines("turns").length, 5);
});

Deno.test("a keep that a slower turn overtakes is merged into the new best", async () => {
  await using p = pack({
    cloned: "",
    agent: `case $CRUCIBLE_ITERATION.$CRUCIBLE_CANDIDATE in
1.0) until grep -q 2.1 "$PACK/turns"; do sleep 0.02; done; sed -i 1s/0/10/ both; echo Slow > CANDIDATE.md ;;
1.1) sed -i 5s/0/1/ both ;;
2.1) until grep -q Slow "$PACK/workspace/RESULTS.md"; do sleep 0.02; done ;;
esac`,
    judge: scoreOf("$(head -1 both) + $(tail -1 both)"),
    tables: ADAPTIVE,
    files: { "seed/both": "0\n.\n.\n.\n0\n" },
  });
  const { score, move } = (await p.run({ iterations: 3, parallel: 2 })).state.loop.best;
  assert.deepEqual([score, move], [11, "combine"]);
});

Deno.test("gains that conflict are combined by a turn, which is shown the other's diff", async () => {
  await using p = pack({
    cloned: "",
    agent: `case $CRUCIBLE_ITERATION.$CRUCIBLE_CANDIDATE in
1.0) until grep -q 2.0 "$PACK/turns"; do sleep 0.02; done; echo 2 > value ;;
1.1) echo 5 > value ;;
2.0) until grep -q '| 1 | discard' "$PACK/workspace/RESULTS.md"; do sleep 0.02; done ;;
esac`,
    tables: ADAPTIVE,
  });
  await p.run({ iterations: 2, parallel: 2 });
  assert.match(p.prompt(2, 1), /conflicts with these files[^]*-0\n\+2/);
});

Deno.test("an adaptive run resumes from a cut journal without paying for a turn twice", async () => {
  for (const parallel of [1, 3]) {
    await using p = pack({
      cloned: "",
      judge: VALLEY,
      tables: ADAPTIVE,
      judgeKeys: "exact = true",
    });
    const iterations = 9 / parallel;
    const whole = await p.run({ iterations, parallel });
    const lines = p.lines("state/session.jsonl");
    const isTurn = (line) => /"task_result".*"engine_propose"/.test(line);
    const cuts = lines.flatMap((line, at) =>
      /"kind":"(move|row)"/.test(line) || isTurn(line) ? at + 1 : []
    );
    for (const cut of cuts.filter((_, at) => at % 5 === 4)) {
      p.write({ "state/session.jsonl": `${lines.slice(0, cut).join("\n")}\n`, turns: "" });
      const result = await p.run({ resume: true });
      assert.equal(rows(result).length, 9, `after ${cut}`);
      assert.equal(p.lines("turns").length, 9 - lines.slice(0, cut).filter(isTurn).length);
      if (parallel === 1) assert.deepEqual(decisions(result), decisions(whole));
    }
  }
});

Deno.test("the budget, steering and an interrupt hold while turns overlap", async () => {
  const agent = `${costing(1)}; echo $CRUCIBLE_ITERATION$CRUCIBLE_CANDIDATE > value`;
  await using p = pack({
    cloned: "",
    agent,
    tables: ADAPTIVE,
    files: { "STEER.md": "Use a heap." },
  });
  const capped = await p.run({ maxCost: 5, parallel: 3 });
  assert.deepEqual([capped.outcome, capped.state.spent, rows(capped).length], ["budget", 5, 5]);
  assert.match(p.prompt(1, 0), /Use a heap/);
  const stop = new AbortController();
  const onEvent = ({ kind }) => kind === "agent_start" && stop.abort();
  assert.equal(
    (await p.run({ resume: true, maxCost: 8, signal: stop.signal, onEvent })).outcome,
    "stopped",
  );
  const more = await p.run({ resume: true });
  assert.deepEqual([more.outcome, more.state.spent], ["budget", 8]);
});

Deno.test("under adaptive, luck names no best", async () => {
  await using p = pack({
    cloned: "",
    agent: "echo $CRUCIBLE_ITERATION > comment",
    judge: `echo >> "$PACK/n"; ${scoreOf('1000 + $(cksum < "$PACK/n" | cut -d" " -f1) % 21')}`,
    tables: ADAPTIVE,
  });
  const { state, exitCode } = await p.run({ iterations: 14 });
  assert.deepEqual([state.loop.segments[0].keeps, exitCode], [[], 1]);
  assert.match(p.prompt(14), /a gain under about \d+, or [\d.]+% will not be seen[^]*/);
  assert.match(p.prompt(14), /These may be real/);
});

Deno.test("adaptive is refused for a pack whose world it could not go back to", async () => {
  await using p = pack({ tables: WORLD });
  await assert.rejects(p.run({ strategy: "adaptive" }), /no snapshot of those/);
});

Deno.test("files that were measured before are not measured again, and the agent is told", async () => {
  await using p = pack({
    agent: inTurn("echo 5 > value", "echo 2 > value", "echo 2 > value", "echo 0 > value"),
    judge: `cat value >> "$PACK/read"; ${SCORE}`,
    judgeKeys: "exact = true",
  });
  const result = await p.run({ iterations: 5 });
  assert.deepEqual(p.lines("read"), ["0", "5", "2"]);
  assert.deepEqual(rows(result).map(({ score }) => score), [5, 2, 2, 0, 5]);
  assert.match(p.prompt(5), /already turned down in iteration 2[^]*same files as the baseline/);
});

Deno.test("a score that has saturated ends the run", async () => {
  await using p = pack({
    judge: scoreOf("$(cat value) > 0"),
    agent: "echo $CRUCIBLE_ITERATION > value",
  });
  assert.match(
    (await p.run({ iterations: 99 })).reason,
    /saturated: 35 different candidates scored exactly 1/,
  );
});

Deno.test("with several objectives the front is kept, without what is dominated or breaks a guard", async () => {
  const points = ["10 50", "5 20", "4 30", "3 5", "9 500"];
  await using p = pack({
    cloned: "",
    agent: inTurn(...points.map((point) => `echo ${point} > value`)),
    judge: `read s m < value
echo "{\\"valid\\": true, \\"score\\": $s, \\"metrics\\": {\\"size\\": {\\"value\\": $m, \\"unit\\": \\"KB\\"}, \\"n\\": $m}}"`,
    judgeKeys: 'guards = ["n>=10"]',
    tables: `${ADAPTIVE}objectives = ["size"]`,
    files: { "seed/value": "0 40\n" },
  });
  const { state } = await p.run({ iterations: 5 });
  assert.deepEqual(paretoFront(state.loop).map(({ iter }) => iter), [1, 2]);
  assert.ok(state.loop.rows.some(({ move }) => move === "trade"));
  assert.match(
    summaryLines(state, {}).join("\n"),
    /front.*\n {2}1 +score 10, size 50 KB: the best\n {2}2 +score 5, size 20/,
  );
  assert.match(p.prompt(2), /- size: 50 KB \(lower is better\)\n- n: 50 \(guard n>=10\)/);
  assert.match((await p.run({ fresh: true, objectives: ["n"] })).reason, /write min:n or max:n/);
});

Deno.test("the prompt has the output, a profile, diffs and notes, after a part that never changes", async () => {
  await using p = pack({
    cloned: "",
    agent: `cat CRUCIBLE_IDEAS.diff > "$PACK/diffs"; ${INCREMENT}
echo "Idea $CRUCIBLE_ITERATION" > CANDIDATE.md; echo "Lesson $(cat value)" > CRUCIBLE_NOTES.md`,
    judge: `echo "took $(cat value) laps"; ${SCORE}`,
    judgeKeys: `profile_cmd = 'echo "hot spot $(cat value)"; touch litter'`,
  });
  await p.run({ iterations: 3 });
  assert.match(p.prompt(3), /Lesson 1\n\nLesson 2[^]*What has worked[^]*took 2 laps[^]*hot spot 2/);
  assert.match(p.read("diffs"), /# iteration 2: Idea 2\n[^]*-1\n\+2/);
  assert.ok(p.prompt(3).startsWith(p.prompt(1).split("## This turn")[0]));
  assert.equal(p.git("ls-files"), "judge.sh\nvalue");

  await p.run({ iterations: 1, fresh: true });
  assert.match(p.prompt(1), /Lesson 3[^]*Kept in earlier runs[^]*Idea 3/);
  assert.match(p.read("diffs"), /an earlier run's iteration 3/);
});

Deno.test("a move whose files a power loss took starts from the best", async () => {
  for (const [move, parallel] of [["climb", 1], ["step", 1], ["climb", 2]]) {
    const judge = move === "step" ? VALLEY : SCORE;
    await using p = pack({ cloned: "", judge, tables: ADAPTIVE, judgeKeys: "exact = true" });
    const iterations = move === "step" ? 6 : 2;
    await p.run({ iterations, parallel });
    const lines = p.lines("state/session.jsonl");
    const events = lines.map((line) => JSON.parse(line));
    const cut = events.findIndex((it) => it.kind === "move" && it.move === move && it.parent > 0);
    const { tree, iter, candidate } = events[cut];
    p.write({ "state/session.jsonl": `${lines.slice(0, cut + 1).join("\n")}\n` });
    Deno.removeSync(p.path("workspace/.git/objects", tree.slice(0, 2), tree.slice(2)));
    const result = await p.run({ resume: true });
    assert.equal(result.reason, `${iterations} iterations done`);
    assert.equal(rows(result).length, iterations * parallel);
    const row = rows(result).find((row) => row.iter === iter && row.candidate === candidate);
    assert.deepEqual([row.move, row.parent], ["climb", 0]);
  }
});

Deno.test("steering reaches as many turns as run at once, and no more", async () => {
  await using p = pack({
    cloned: "",
    agent: "echo $CRUCIBLE_ITERATION$CRUCIBLE_CANDIDATE > comment",
    judgeKeys: "exact = true",
    tables: ADAPTIVE,
    files: { "STEER.md": "Use a heap." },
  });
  await p.run({ iterations: 2, parallel: 2 });
  const told = [[1, 0], [1, 1], [2, 0], [2, 1]].map((id) => p.prompt(...id).includes("Use a heap"));
  assert.deepEqual(told, [true, true, false, false]);
});
