import assert from "node:assert/strict";
import { costs, ECHO, playbook, prints } from "../../../support/playbook.ts";

const list = (items) =>
  `list = command(name = "list", run = ${prints({ items })}, emits = ["items"])\n`;
const OVER = "depends_on = [list], over = list.items, max_fanout = 20";

Deno.test("shared instances run in list order with a commit each, and one failure stops no other", async () => {
  await using pack = playbook(
    list([10, "b", 2]) +
      `each = command(name = "each", run = "test $CRUCIBLE_TASK != 'each[b]' && echo x >>log && echo '{\\"n\\": 1}'", ${OVER}, required = False)
    some = command(name = "some", run = "cp $CRUCIBLE_INPUTS_FILE $MARKS/in", depends_on = [each], join = "passed")
    any = command(name = "any", run = ${ECHO}, depends_on = [each], join = "settled")`,
  );
  const { row, valid } = await pack.run();
  assert.ok(valid);
  assert.deepEqual(pack.commits().slice(0, 2), ["task each[10]", "task each[2]"]);
  assert.equal(row("each").note, "1 of 3 instances failed: b");
  assert.equal(
    pack.read("marks/in"),
    '{"each":{"instances":3,"passed":2,"failed":1,"not_taken":0,"outputs":{"10":{"n":1},"2":{"n":1}}},"params":{}}',
  );
  assert.deepEqual(row("any").output.inputs.each.per_instance.b, {
    status: "fail",
    note: "exit 1",
    output: null,
    files: false,
  });
});

Deno.test("an empty list passes, and an unusable one fails the task with no instances", async () => {
  await using pack = playbook(`
    list = command(name = "list", run = "cat $MARKS/list", emits = ["items"])
    each = command(name = "each", run = "echo x >>$MARKS/ran", depends_on = [list], over = list.items, max_fanout = 2)`);
  const cases = [
    [[], /^$/],
    [["a", "a"], /"a" twice/],
    [[1, "1"], /twice/],
    [["a[0]"], /brackets/],
    [[""], /holds ""/],
    [[1.5], /holds 1.5/],
    ["ab", /not a list/],
    [[1, 2, 3], /over its max of 2/],
  ];
  for (const [items, note] of cases) {
    pack.write({ "marks/list": JSON.stringify({ items }) });
    const { row, valid } = await pack.run();
    assert.equal(valid, items.length === 0);
    assert.match(row("each").note, note);
  }
  assert.deepEqual(pack.marks("ran"), []);
});

Deno.test("isolated instances come from a rolling pool of eight, not in waves", async () => {
  // The first instance can finish only once the twelfth has started.
  await using pack = playbook(
    list([...Array(12).keys()]) +
      `each = command(name = "each", run = "sh each.sh", ${OVER}, isolated = True, timeout = "2m")`,
    {
      "each.sh": `touch "$MARKS/$CRUCIBLE_TASK"; test ! -e mine || exit 1; touch mine
      [ "$CRUCIBLE_TASK" != "each[0]" ] || until test -e "$MARKS/each[11]"; do sleep 0.05; done`,
    },
  );
  let [running, most] = [0, 0];
  const { valid } = await pack.run({
    onEvent({ kind, key }) {
      if (key !== undefined) running += { task_started: 1, task_result: -1 }[kind] ?? 0;
      most = Math.max(most, running);
    },
  });
  assert.deepEqual([valid, most], [true, 8]);
});

Deno.test("T2: a key stays text in paths, the environment and commit messages", async () => {
  const keys = ["../../up", "$(touch $MARKS/pwned)", "a b'\"\nc", "__proto__", "."];
  await using pack = playbook(
    `list = command(name = "list", run = "cat $MARKS/list", emits = ["items"])
    each = command(name = "each", run = 'printf %s "$CRUCIBLE_TASK" >out', ${OVER}, emits_files = ["out"])
    read = command(name = "read", run = "ls -d inputs/*/out | grep -c . >$MARKS/count", depends_on = [each])`,
    { "marks/list": JSON.stringify({ items: keys }) },
  );
  const { valid, row } = await pack.run();
  assert.ok(valid);
  assert.deepEqual(Object.keys(row("each").output.outputs), keys);
  assert.equal(pack.read("state/files/each[%2E.%2F..%2Fup]/out"), "each[../../up]");
  assert.deepEqual([pack.marks("count"), pack.exists("marks/pwned")], [["5"], false]);
});

Deno.test("M1: parallel turns are reserved for, and a higher ceiling carries on without paying twice", async () => {
  await using pack = playbook(
    list([...Array(8).keys()]) +
      `each = agent(name = "each", prompt = "go", ${OVER}, isolated = True)
    last = command(name = "last", run = "true", depends_on = [each])`,
    {
      "agent.sh": `echo $CRUCIBLE_TASK >>$MARKS/turns; echo {} >PLAN_TASK_RESULT.json; ${
        costs(0.4)
      }`,
    },
  );
  const first = await pack.run({ maxCost: 1 });
  assert.deepEqual([first.reason, first.spentUsd], ["budget exceeded", 1.2]);
  assert.equal(first.row("last").blocked.reason, "dependency_did_not_pass");

  const journal = pack.read("state/session.jsonl");
  assert.equal((await pack.run({ resume: true })).reason, "budget exceeded");
  assert.equal(pack.read("state/session.jsonl"), journal);

  const raised = await pack.run({ resume: true, maxCost: 5 });
  assert.deepEqual([raised.valid, raised.spentUsd, raised.row("each").cost_usd], [true, 3.2, 3.2]);
  assert.deepEqual([pack.marks("turns").length, new Set(pack.marks("turns")).size], [8, 8]);
});
