import assert from "node:assert/strict";
import { git } from "../../../support/mod.ts";
import { costs, playbook } from "../../../support/playbook.ts";

const CHAIN = `
    before = command(name = "before", run = "touch kept")
    pick = agent(name = "pick", prompt = "go", depends_on = [before], session = "author", required = False)
    build = command(name = "build", run = "sh build.sh", depends_on = [pick], required = False)
    review = command(name = "review", run = "sh review.sh", depends_on = [build], emits_files = ["why.txt"],
                     revise = [pick, build], max_rounds = 3, required = False)
    after = command(name = "after", run = "ls >$MARKS/tree", depends_on = [review], join = "settled")`;
const FILES = {
  "agent.sh": `echo x >>draft; echo {} >PLAN_TASK_RESULT.json; ${costs(0.5)}
    echo "$CRUCIBLE_TASK $CRUCIBLE_AGENT_SESSION_ACTION $(cat inputs/review/why.txt 2>/dev/null)" >>$MARKS/turns`,
  "build.sh":
    'cp "$CRUCIBLE_INPUTS_FILE" $MARKS/in; cp draft built; cat $MARKS/built 2>/dev/null || true',
  "review.sh":
    `n=$(grep -c . built); echo "only $n" >why.txt; echo "{\\"n\\": $n}"; [ $n -ge $WANTED ]`,
};

Deno.test("a chain is sent back with the verdict and the reviewer's files until it is accepted", async () => {
  await using pack = playbook(CHAIN, FILES);
  const { row } = await pack.run({ env: { WANTED: "2" } });
  assert.deepEqual(pack.marks("turns"), ["pick start ", "pick resume only 1"]);
  assert.deepEqual(JSON.parse(pack.read("marks/in")).revision, {
    round: 2,
    max_rounds: 3,
    reviewer: "review",
    review: { status: "fail", note: "exit 1", output: { n: 1 }, files: true },
  });
  assert.deepEqual(
    pack.commits(),
    [
      "before",
      "pick",
      "build",
      "pick",
      "build",
      "review",
    ].map((name) => `task ${name}`),
  );
  assert.deepEqual([row("pick").cost_usd, row("review").status, row("review").output], [1, "pass", {
    n: 2,
  }]);
});

Deno.test("a draft that is never accepted leaves the tree, and stays under a ref", async () => {
  await using pack = playbook(CHAIN, FILES);
  const { row } = await pack.run({ env: { WANTED: "9" } });
  assert.equal(row("review").status, "fail");
  assert.deepEqual(pack.commits(), ["task before"]);
  assert.deepEqual(pack.marks("tree").filter((name) => ["kept", "draft", "built"].includes(name)), [
    "kept",
  ]);
  assert.equal(git(pack.path("workspace"), "show", `${row("review").draft}:draft`), "x\nx\nx");
});

Deno.test("a ceiling between rounds takes the draft out, and a higher one brings it back", async () => {
  await using pack = playbook(CHAIN, FILES);
  const env = { WANTED: "3" };
  assert.equal((await pack.run({ env, maxCost: 0.8 })).reason, "budget exceeded");
  assert.ok(!pack.exists("workspace/draft"));
  const { valid, spentUsd } = await pack.run({ env, resume: true, maxCost: 2 });
  assert.deepEqual([valid, spentUsd, pack.read("workspace/draft")], [true, 1.5, "x\nx\nx\n"]);
});

Deno.test("early completion ends a loop at once and gives unstarted tasks no row", async () => {
  await using pack = playbook(CHAIN, {
    ...FILES,
    "marks/built": '{"complete": true, "reason": "nothing to do"}',
  });
  const { tasks, reason, outcome, valid } = await pack.run();
  assert.deepEqual([valid, outcome, reason], [
    true,
    "complete",
    "completed early by build: nothing to do",
  ]);
  assert.deepEqual(tasks.map(({ name }) => name), ["before", "pick", "build"]);
});

Deno.test("an epilogue's loop runs all its rounds after an early completion", async () => {
  await using pack = playbook(`
    done = command(name = "done", run = "echo '{\\"complete\\": true}'")
    write = command(name = "write", run = "echo x >>notes", stage = "epilogue")
    read = command(name = "read", run = "test $(wc -l <notes) = 2", stage = "epilogue", depends_on = [write], revise = write, max_rounds = 3)`);
  const { valid, statuses } = await pack.run();
  assert.deepEqual([valid, statuses["read[round-1]"], statuses.read], [true, "fail", "pass"]);
});
