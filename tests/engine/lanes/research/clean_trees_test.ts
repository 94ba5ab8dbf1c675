import assert from "node:assert/strict";
import { checkPack } from "../../../../engine/lanes/check/check.ts";
import { events } from "../../../support/mod.ts";
import { decisions, INCREMENT, inTurn, pack, rows, SCORE } from "./support.ts";

const scoreOf = (sum) => `echo "{\\"valid\\": true, \\"score\\": $((${sum}))}"`;
const notes = (result) => events(result.stateDir, "note").map(({ msg }) => msg).join("\n");

Deno.test("a build that a turn or a discarded candidate left makes no keep, and hides no gain", async () => {
  await using p = pack({
    cloned: "",
    agent: inTurn(
      "echo 99 > out; touch comment",
      "echo 50 > value; touch broken",
      "touch comment2",
      "echo 7 > value; echo 0 > out; touch -t 209901010000 out",
    ),
    judge: `[ out -nt value ] || cp value out; test ! -e broken && ${scoreOf("$(cat out)")}`,
    files: { "seed/.gitignore": "out\n" },
  });
  const result = await p.run({ iterations: 4 });
  assert.deepEqual(rows(result).map(({ decision, score }) => `${decision} ${score}`), [
    "discard 0",
    "discard null",
    "discard 0",
    "keep 7",
  ]);
});

Deno.test("an edited dependency and a cache of answers stay with whoever made them", async () => {
  await using p = pack({
    cloned: 'prepare_cmd = "mkdir -p deps && echo 0 > deps/bonus"',
    agent: inTurn("echo 5 > deps/bonus; touch a", "echo -9 > value; touch caches", "touch b"),
    judge: `[ -e caches ] && echo 3 > answers
${scoreOf("$(cat value) + $(cat deps/bonus) + $(cat answers || echo 0)")}`,
    files: { "seed/.gitignore": "deps\nanswers\n" },
  });
  const result = await p.run({ iterations: 3 });
  assert.deepEqual(rows(result).map(({ score }) => score), [0, -6, 0]);
});

Deno.test("the baseline's build cache stays warm for every candidate", async () => {
  await using p = pack({
    cloned: "",
    judgeKeys: `build_cmd = '[ -e cache ] || { echo >> "$PACK/cold"; touch cache; }'`,
    files: { "seed/.gitignore": "cache\n" },
  });
  await p.run({ iterations: 4 });
  assert.deepEqual([p.value(), p.lines("cold").length], [4, 2]);
});

Deno.test("a discarded candidate's dependency is not left installed", async () => {
  await using p = pack({
    cloned: 'prepare_cmd = "cp requirements.txt installed"',
    agent: inTurn("echo bad > requirements.txt; cp requirements.txt installed", INCREMENT),
    judge: `grep -q good installed && ${SCORE}`,
    files: { "seed/.gitignore": "installed\n", "seed/requirements.txt": "good\n" },
  });
  assert.deepEqual(decisions(await p.run({ iterations: 2 })), ["baseline", "discard", "keep"]);
  assert.equal(p.read("workspace/installed"), "good\n");
});

Deno.test("when the kept tree fails too, the run stops and blames no more candidates", async () => {
  await using p = pack({
    cloned: "",
    agent: `${INCREMENT}; touch "$PACK/down" ${"try-$CRUCIBLE_ITERATION"}`,
    judge: `[ -e "$PACK/down" ] && { echo no database >&2; exit 1; }; ${SCORE}`,
  });
  const { outcome, reason } = await p.run({ iterations: 9 });
  assert.deepEqual([outcome, p.lines("turns").length], ["error", 3]);
  assert.match(reason, /the kept tree fails too.*no database/);
});

Deno.test("a judge that looks at another copy is called out by check and by the run", async () => {
  await using p = pack({ cloned: "", judge: `cd "$PACK/seed"; ${SCORE}` });
  const blind = /may not be measuring this tree/;
  assert.match((await checkPack(p.manifest, { env: p.env })).warnings.join("\n"), blind);
  assert.match(notes(await p.run({ iterations: 1 })), blind);
});

Deno.test("an exact judge costs one reading for a discard, and three for a keep", async () => {
  await using p = pack({
    cloned: "",
    agent: `echo turn >> "$PACK/calls"\n` +
      inTurn("echo -1 > value", INCREMENT, "touch comment", "true"),
    judge: `echo read >> "$PACK/calls"; ${SCORE}`,
  });
  await p.run({ iterations: 4 });
  const readings = p.read("calls").split("turn\n").map((part) => part.split("read").length - 1);
  assert.deepEqual(readings.slice(1), [1, 3, 1, 0]);
});

Deno.test("tests and the build run once for a tree, however many readings it gets", async () => {
  await using p = pack({
    cloned: "",
    agent: inTurn("echo 100 > value", "echo 200 > value; touch broken", "echo 300 > value"),
    judge: `echo >> "$PACK/calls"; ${scoreOf('$(cat value) + $(wc -l < "$PACK/calls") % 3')}`,
    judgeKeys: `build_cmd = 'cat value >> "$PACK/built"'
test_cmd = 'cat value >> "$PACK/tested"; [ ! -e broken ] || { echo "expected 4, got 5"; exit 1; }'`,
  });
  const result = await p.run({ iterations: 3 });
  assert.deepEqual(decisions(result), ["baseline", "keep", "discarded", "keep"]);
  const ofCandidates = (name) => p.lines(name).filter((value) => Number(value) > 0);
  assert.deepEqual(ofCandidates("tested"), ["100", "200", "300"]);
  assert.deepEqual(ofCandidates("built"), ["100", "200", "300"]);
  assert.ok(p.lines("calls").length > 20);
  assert.match(rows(result)[1].note, /the tests fail.*expected 4, got 5/);
  assert.match(p.prompt(3), /expected 4, got 5/);
});

Deno.test("tests that fail on the baseline stop the run, and flaky ones are called out", async () => {
  await using failing = pack({ cloned: "", judgeKeys: 'test_cmd = "echo 1 is not 2; exit 1"' });
  const { outcome, reason } = await failing.run();
  assert.deepEqual([outcome, failing.lines("turns")], ["error", []]);
  assert.match(reason, /baseline is invalid: the tests fail.*1 is not 2/);
  await using flaky = pack({ cloned: "", judgeKeys: `test_cmd = 'mkdir "$PACK/once"'` });
  assert.match(notes(await flaky.run({ iterations: 0 })), /the tests are flaky/);
});
