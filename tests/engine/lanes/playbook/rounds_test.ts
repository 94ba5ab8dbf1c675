import assert from "node:assert/strict";
import { git } from "../../../support/mod.ts";
import { costs, ECHO, playbook, prints } from "../../../support/playbook.ts";

const LIST = `list = command(name = "list", run = ${
  prints({ items: ["a", "b", "c"] })
}, emits = ["items"])
    items = each(list.items, max = 9)`;
const KEY = "k=${CRUCIBLE_TASK#*[}; k=${k%]}";
const COUNT = {
  "count.sh": `echo x >>count; n=$(wc -l <count)
    echo "{\\"more\\": $(test $n -lt 3 && echo true || echo false), \\"n\\": $n}"`,
};
const counting = (rounds) => `
    count = command(name = "count", run = "sh count.sh", emits = {"more": "boolean", "n": "integer"})
    look = command(name = "look", run = ${ECHO}, depends_on = [count])
    again = loop([count, look], again = count.more, rounds = ${rounds})
    after = command(name = "after", run = ${ECHO}, depends_on = [count])`;

Deno.test("a loop repeats while its field holds, and only the last round reaches dependents", async () => {
  await using pack = playbook(counting(9), COUNT);
  const { valid, row } = await pack.run();
  assert.deepEqual([valid, row("after").output.inputs], [true, {
    count: { more: false, n: 3 },
    params: {},
  }]);
  assert.deepEqual(row("look[round-1]").output.inputs.loop, {
    round: 1,
    max_rounds: 9,
    previous: {},
  });
  assert.deepEqual(row("look[round-3]").output.inputs.loop.previous.count, { more: true, n: 2 });
  assert.deepEqual(pack.commits(), Array(3).fill("task count"));
});

Deno.test("using every round is no failure, and a rerun does the whole body again", async () => {
  await using pack = playbook(counting(2), COUNT);
  const { valid, row } = await pack.run();
  assert.deepEqual([valid, row("count").output, row("count[round-3]")], [
    true,
    { more: true, n: 2 },
    undefined,
  ]);
  const again = await pack.run({ rerunOf: pack.path("state"), from: ["look"] });
  assert.deepEqual([again.state.rerun.reused, again.row("count").output.n], [[], 2]);
});

Deno.test("a loop on a label ends when another of its tasks fails, and keeps earlier rounds", async () => {
  await using pack = playbook(`
    a = command(name = "a", run = ${
    prints({ next: "go" }, "echo x >>log")
  }, emits = {"next": ["go", "end"]})
    b = command(name = "b", run = "test $(wc -l <log) = 1", depends_on = [a])
    again = loop([a, b], again = a.next.any_of("go"), rounds = 5)`);
  const { reason, statuses } = await pack.run();
  assert.deepEqual([reason, statuses.a, statuses["a[round-3]"]], [
    "short-circuited at b",
    "pass",
    undefined,
  ]);
  assert.equal(pack.read("workspace/log"), "x\nx\n");
});

Deno.test("tasks between a target and its reviewer go round unlisted", async () => {
  await using pack = playbook(`
    a = command(name = "a", run = "echo x >>log")
    b = command(name = "b", run = "cp log copy", depends_on = [a])
    c = command(name = "c", run = "test $(wc -l <copy) = 2", depends_on = [b], revise = send_back(a, rounds = 2))`);
  assert.ok((await pack.run()).valid);
});

// `a` is accepted at once, `b` never and `c` in its second round.
const REVIEWED = {
  "agent.sh": `${KEY}; echo $k >>$k; echo $k >>$MARKS/turns; ${
    costs(1)
  }; echo {} >PLAN_TASK_RESULT.json`,
  "review.sh": `${KEY}; test -e $MARKS/lenient || echo "$k $(wc -l <$k)" | grep -qE 'a +1|c +2'`,
};
const reviewed = (author = "", reviewer = "") =>
  `${LIST}
    edit = agent(name = "edit", prompt = "go", over = items, ${author})
    review = command(name = "review", run = "sh review.sh", depends_on = [edit], over = items,
                     revise = send_back(edit, rounds = 2), ${reviewer})`;
const tracked = (pack) => git(pack.path("workspace"), "ls-files", "?").split("\n");

for (
  const [how, ...options] of [["in the workspace"], [
    "in private trees",
    "isolated = True, merge = True",
    "isolated = True",
  ]]
) {
  Deno.test(`${how}, each item is revised alone, and one never accepted leaves the tree`, async () => {
    await using pack = playbook(reviewed(...options), REVIEWED);
    const { row, spentUsd, warnings } = await pack.run();
    assert.deepEqual([row("review").note, spentUsd, warnings], [
      "1 of 3 instances failed: b",
      5,
      [],
    ]);
    assert.deepEqual([tracked(pack), pack.read("workspace/c")], [["a", "c"], "c\nc\n"]);
    assert.equal(git(pack.path("workspace"), "show", `${row("review[b]").draft}:b`), "b\nb");

    pack.write({ "marks/lenient": "", "marks/turns": "" });
    const again = await pack.run({ rerunOf: pack.path("state") });
    assert.deepEqual([again.valid, pack.marks("turns"), again.state.rerun.reused_usd], [
      true,
      ["b"],
      3,
    ]);
    assert.deepEqual([tracked(pack), pack.read("workspace/c")], [["a", "b", "c"], "c\nc\n"]);
  });

  Deno.test(`${how}, a higher ceiling carries the items' rounds on to the same end`, async () => {
    await using pack = playbook(reviewed(...options), REVIEWED);
    assert.equal((await pack.run({ maxCost: 2 })).outcome, "budget");
    const { row, spentUsd } = await pack.run({ resume: true, maxCost: 20 });
    assert.deepEqual([row("review").output.passed, spentUsd, tracked(pack)], [2, 5, ["a", "c"]]);
  });
}

Deno.test("a loop goes round for each item", async () => {
  await using pack = playbook(
    `${LIST}
    count = command(name = "count", run = "sh count.sh", over = items, emits = {"more": "boolean", "n": "integer"})
    again = loop([count], again = count.more, rounds = 9)`,
    COUNT,
  );
  const { row } = await pack.run();
  assert.deepEqual(Object.values(row("count").output.outputs).map(({ n }) => n), [3, 4, 5]);
});

Deno.test("edits merge in list order, by line, and a conflict fails only its item", async () => {
  await using pack = playbook(
    `${LIST}
    seed = command(name = "seed", run = "seq 1 5 >text")
    edit = command(name = "edit", run = "sh edit.sh", depends_on = [seed], over = items, isolated = True, merge = True)`,
    {
      "edit.sh": `${KEY}; case $k in a) sleep 0.3; n=1 ;; b) n=1 ;; c) n=3 ;; esac
      sed "$n s/.*/$k/" text >new && mv new text`,
    },
  );
  const { row } = await pack.run();
  assert.match(
    row("edit[b]").note,
    /conflict with earlier ones in text; they are in refs\/crucible\/drafts/,
  );
  assert.equal(pack.read("workspace/text"), "a\n2\nc\n4\n5\n");
  assert.deepEqual(pack.commits(), ["task seed", "task edit[a]", "task edit[c]"]);
});

Deno.test("merged edits keep a changed mode, and two that delete a file agree", async () => {
  await using pack = playbook(
    `${LIST}
    seed = command(name = "seed", run = "seq 1 5 >text; echo old >old")
    edit = command(name = "edit", run = "sh edit.sh", depends_on = [seed], over = items, isolated = True, merge = True)`,
    {
      "edit.sh": `${KEY}; case $k in a) n=1 ;; b) n=3 ;; c) n=5 ;; esac
      sed "$n s/.*/$k/" text >new && mv new text; rm old; [ $k != b ] || chmod +x text`,
    },
  );
  assert((await pack.run()).valid);
  assert.equal(pack.read("workspace/text"), "a\n2\nb\n4\nc\n");
  assert.match(git(pack.path("workspace"), "ls-tree", "HEAD", "old", "text"), /^100755 .*text$/);
});

Deno.test("merged edits follow a file's merge attribute", async () => {
  await using pack = playbook(
    `${LIST}
    seed = command(name = "seed", run = "sh seed.sh")
    edit = command(name = "edit", run = "sh edit.sh", depends_on = [seed], over = items, isolated = True, merge = True, required = False)`,
    {
      "seed.sh": `seq 1 5 >lock; echo top >név.log
      printf '*.log merge=union\\nlock -merge\\n' >.gitattributes`,
      "edit.sh": `${KEY}; echo $k | tee new.log >>név.log
      case $k in a) n=1 ;; b) exit ;; c) n=5 ;; esac; sed "$n s/.*/$k/" lock >new && mv new lock`,
    },
  );
  const { row } = await pack.run();
  assert.equal(pack.read("workspace/név.log"), "top\na\nb\n");
  assert.equal(pack.read("workspace/new.log"), "a\nb\n");
  assert.match(row("edit[c]").note, /conflict with earlier ones in lock;/);
});

Deno.test("a run says when isolated edits were thrown away, unless that is meant", async () => {
  await using pack = playbook(`${LIST}
    lost = command(name = "lost", run = "echo x >work", over = items, isolated = True)
    meant = command(name = "meant", run = "echo x >work", isolated = True, merge = False)
    kept = command(name = "kept", run = "echo x >work", isolated = True, emits_files = ["work"])`);
  const { warnings } = await pack.run();
  assert.match(
    warnings.join("\n"),
    /^lost is isolated, so its edits \(work\) were thrown away[^\n]*$/,
  );
});

Deno.test("free commands collect what a fan-out paid for, and do so again under a higher ceiling", async () => {
  await using pack = playbook(
    `${LIST}
    work = agent(name = "work", prompt = "go", over = items)
    gather = command(name = "gather", run = "cat ? >>all", depends_on = [work], join = "passed")
    whole = command(name = "whole", run = "true", depends_on = [work])`,
    REVIEWED,
  );
  const { outcome, statuses } = await pack.run({ maxCost: 2 });
  assert.deepEqual([outcome, statuses.gather, statuses.whole], ["budget", "pass", "blocked"]);
  assert.equal(pack.read("workspace/all"), "a\nb\n");
  assert.ok((await pack.run({ resume: true, maxCost: 9 })).valid);
  assert.deepEqual([pack.read("workspace/all"), pack.marks("turns")], ["a\nb\nc\n", [
    "a",
    "b",
    "c",
  ]]);
});

Deno.test("a rerun repeats only failed instances, with their aligned followers, under the parent's name", async () => {
  await using pack = playbook(
    `${LIST}
    work = command(name = "work", run = "sh work.sh", over = items)
    next = command(name = "next", run = "echo $CRUCIBLE_TASK >>$MARKS/ran", depends_on = [work], over = items)`,
    {
      "work.sh":
        `${KEY}; echo $CRUCIBLE_TASK >>$MARKS/ran; touch $k; test $k != b -o -e $MARKS/mended`,
    },
  );
  await pack.run({ env: { CRUCIBLE_RUN_NAME: "nightly" } });
  pack.write({ "marks/ran": "", "marks/mended": "" });
  const { valid, row } = await pack.run({ rerunOf: pack.path("state") });
  assert.deepEqual([valid, pack.marks("ran"), tracked(pack)], [true, ["work[b]", "next[b]"], [
    "a",
    "b",
    "c",
  ]]);
  assert.equal(row("work[a]").reused_from, "nightly");
});

Deno.test("when branches on a plain field, item by item too", async () => {
  await using pack = playbook(
    `${LIST}
    scan = command(name = "scan", run = "sh scan.sh", over = items, emits = {"risk": ["low", "high"], "new": "boolean"})
    deep = command(name = "deep", run = "true", over = items, when = scan.risk.any_of("high"))
    greet = command(name = "greet", run = "true", over = items, when = scan.new)`,
    {
      "scan.sh":
        `${KEY}; test $k = b && echo '{"risk": "high", "new": false}' || echo '{"risk": "low", "new": true}'`,
    },
  );
  const { valid, row } = await pack.run();
  const taken = (task) => Object.keys(row(task).output.outputs);
  assert.deepEqual([valid, taken("deep"), taken("greet")], [true, ["b"], ["a", "c"]]);
});
