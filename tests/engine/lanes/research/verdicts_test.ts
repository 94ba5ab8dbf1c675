import assert from "node:assert/strict";
import { checkPack } from "../../../../engine/lanes/check/check.ts";
import { summaryLines } from "../../../../engine/views/loop_summary.ts";
import { crucible } from "../../../support/mod.ts";
import { decisions, INCREMENT, inTurn, pack, rows, SCORE } from "./support.ts";

const WITH_MEMORY = (jitter) =>
  `echo >> "$PACK/calls"; n=$(wc -l < "$PACK/calls")
echo "{\\"valid\\": true, \\"score\\": $(cat value), \\"metrics\\": {\\"memory\\":" \\
  "{\\"value\\": $(($(cat memory) + ${jitter})), \\"unit\\": \\"MB\\"}}}"`;
const BUYS_TIME = inTurn(`${INCREMENT}; echo 2000 > memory`, `${INCREMENT}; echo 1010 > memory`);
const summaryOf = ({ state }) => summaryLines(state, {}).join("\n");

Deno.test("a gain that is bought with memory is refused under a guard, and shown without", async () => {
  const files = { "seed/memory": "1000\n" };
  for (const guard of ["memory<=+5%", "memory<=1.1GB"]) {
    for (const jitter of ["0", "n % 7"]) {
      const judgeKeys = `guards = ["${guard}"]`;
      await using p = pack({
        cloned: "",
        agent: BUYS_TIME,
        judge: WITH_MEMORY(jitter),
        judgeKeys,
        files,
      });
      const [refused, kept] = rows(await p.run({ iterations: 2 }));
      assert.deepEqual([refused.decision, kept.decision], ["discard", "keep"], guard + jitter);
      assert.match(refused.reason, /breaks the guard memory<=.*20\d\d(\.\d+)? MB/);
    }
  }
  await using open = pack({ cloned: "", agent: BUYS_TIME, judge: WITH_MEMORY("0"), files });
  assert.match(summaryOf(await open.run({ iterations: 1 })), /worse: memory 1000 MB -> 2000 MB/);
  assert.match(open.read("workspace/RESULTS.md"), /\| 1 \| keep .*memory 2000 MB/);
});

Deno.test("a guard that names no metric stops the run before any turn", async () => {
  await using p = pack({
    judge: WITH_MEMORY("0"),
    judgeKeys: 'guards = ["memroy<=+5%"]',
    files: { "seed/memory": "1\n" },
  });
  assert.match((await p.run()).reason, /names no metric; the judge reports memory/);
  assert.deepEqual(p.lines("turns"), []);
});

Deno.test("a holdout that does not follow decides the outcome, and adopt needs --force", async () => {
  await using p = pack({
    cloned: "",
    judgeKeys: `holdout_cmd = """echo '{"valid": true, "score": 5}'"""`,
  });
  const { outcome, exitCode } = await p.run({ iterations: 1 });
  assert.deepEqual([outcome, exitCode], ["unconfirmed", 1]);
  const refused = await crucible(["adopt"], { cwd: p.dir });
  assert.match(refused.stderr, /the holdout does not follow.*--force/);
  assert.deepEqual([refused.code, (await crucible(["adopt", "--force"], { cwd: p.dir })).code], [
    1,
    0,
  ]);
});

Deno.test("scores from before a change of the judge are not compared with those after it", async () => {
  const changes = [
    (p) =>
      p.write({ "crucible.toml": p.read("crucible.toml").replace("sh judge", "K=100 sh judge") }),
    (p) => p.env.K = "100",
  ];
  for (const change of changes) {
    await using p = pack({
      cloned: "",
      agent: inTurn("echo 3 > value", "echo 1 > value"),
      judge: 'echo "{\\"valid\\": true, \\"score\\": $((${K:-1} * $(cat value)))}"',
    });
    await p.run({ iterations: 1 });
    change(p);
    const result = await p.run({ resume: true, iterations: 2 });
    assert.deepEqual(rows(result).map(({ decision, score }) => `${decision} ${score}`), [
      "keep 3",
      "baseline 300",
      "discard 100",
    ]);
  }
});

Deno.test("the headline of a noisy run comes from fresh pairs, not from a slow baseline", async () => {
  await using p = pack({
    cloned: "",
    agent: "echo 100 > value",
    judge: `echo >> "$PACK/calls"; n=$(wc -l < "$PACK/calls"); [ -e "$PACK/turns" ] || slow=500
echo "{\\"valid\\": true, \\"score\\": $((1000 + $(cat value) + n % 3 - \${slow:-0}))}"`,
  });
  assert.match(
    summaryOf(await p.run({ iterations: 1 })),
    /better by [\d.]+, (9\.9\d?|10(\.\d)?)%; 95% interval/,
  );
});

Deno.test("a baseline that is solved takes no turn, and an idle agent ends the run", async () => {
  await using solved = pack({ judge: `echo '{"valid": true, "score": 100, "solved": true}'` });
  assert.deepEqual([(await solved.run()).outcome, solved.lines("turns")], ["solved", []]);
  await using idle = pack({ agent: "true" });
  assert.match((await idle.run({ iterations: 500 })).reason, /changed nothing in 5 iterations/);
});

Deno.test("a progress bar or a colour code does not hide the reading", async () => {
  await using p = pack({
    agent: inTurn(`${INCREMENT}; touch bad`, INCREMENT),
    judge: `printf '\\033[32m'; ${SCORE}
[ ! -e bad ] || printf '10%%\\r100%%\\r{"valid": false, "note": "wrong"}\\n'`,
  });
  assert.deepEqual(decisions(await p.run({ iterations: 2 })), ["baseline", "discard", "keep"]);
});

Deno.test("check fails on an invalid baseline, and shows what the judge said", async () => {
  await using p = pack({ judge: `echo 'no module named numpy' >&2; echo '{"valid": false}'` });
  const { passed, problems } = await checkPack(p.manifest, { env: p.env });
  assert.equal(passed, false);
  assert.match(problems.join("\n"), /baseline is invalid[^]*no module named numpy/);
  assert.doesNotMatch(problems.join("\n"), /skip_baseline/);
});

Deno.test("with no protect key, the scripts and inline tests that judge a candidate are protected", async () => {
  const lib = (body, expected) =>
    `fn two() -> u8 { ${body} }\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn t() {\n` +
    `        assert_eq!(two(), ${expected});\n    }\n}\n`;
  await using p = pack({
    cloned: "",
    agent: `${INCREMENT}\n` +
      inTurn("echo true > run_tests.sh", 'cp "$PACK/cheat" lib.rs', 'cp "$PACK/honest" lib.rs'),
    judgeKeys: 'test_cmd = "sh run_tests.sh"',
    files: {
      "seed/run_tests.sh": "test -e value\n",
      "seed/lib.rs": lib("1 + 1", 2),
      cheat: lib("3", 3),
      honest: lib("2", 2),
    },
  });
  assert.deepEqual(rows(await p.run({ iterations: 3 })).map(({ note }) => note), [
    "touched the protected path run_tests.sh",
    "changed the protected tests inside lib.rs",
    "score = 1",
  ]);
});
