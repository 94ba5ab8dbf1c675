import assert from "node:assert/strict";
import { costs, playbook, prints } from "../../../support/playbook.ts";

const RESULT = "PLAN_TASK_RESULT.json";
const SAVE_PROMPT = 'cp "$CRUCIBLE_PROMPT_FILE" "$MARKS/prompt"';

Deno.test("an agent gets its prompt, inputs and contract, and answers through the result file", async () => {
  await using pack = playbook(
    `facts = command(name = "facts", run = ${prints({ n: 4 })})
    turn = skill(name = "turn", skill = "skills/count", args = {"unit": "rows"}, depends_on = [facts], emits = {"total": "integer"})`,
    {
      "skills/count/SKILL.md": "---\nname: count\n---\nCount them.\n",
      "agent.sh": `${SAVE_PROMPT}; echo '{"total": 4}' >${RESULT}; ${costs(0.25)}`,
    },
  );
  const { tasks, spentUsd } = await pack.run();
  assert.deepEqual([tasks[1].output, tasks[1].costUsd, spentUsd], [{ total: 4 }, 0.25, 0.25]);
  assert.match(
    pack.read("marks/prompt"),
    /^Count them\.\s+## Inputs\s+- unit: rows\s+## Task inputs[^]*"n": 4[^]*## Result contract[^]*`total`: an integer/,
  );
  assert.ok(!pack.exists(`workspace/${RESULT}`));
});

Deno.test("a turn without a usable result fails, unless the provider failed", async () => {
  await using pack = playbook(
    ["silent", "garbled", "exits", "stumbles", "flaky"].map((name) =>
      `${name} = agent(name = "${name}", prompt = "go", required = False)`
    ).join("\n"),
    {
      "agent.sh": `
        case $CRUCIBLE_TASK in
          garbled) echo '{oops' >${RESULT} ;;
          exits) echo {} >${RESULT}; exit 3 ;;
          stumbles) echo {} >${RESULT}; echo '{"v":1,"kind":"error","message":"odd"}' ;;
          flaky) ${costs(0.1)}
            test -e "$MARKS/once" && test ! -e junk && echo {} >${RESULT} && exit
            touch "$MARKS/once" junk; echo '{"v":1,"kind":"error","message":"529 overloaded"}' ;;
        esac`,
    },
  );
  const { tasks, row } = await pack.run();
  assert.deepEqual(tasks.map(({ status, attempts }) => [status, attempts]), [
    ["fail", 1],
    ["fail", 1],
    ["fail", 1],
    ["pass", 1],
    ["pass", 2],
  ]);
  assert.match(row("silent").note, /wrote no PLAN_TASK_RESULT/);
  assert.match(row("garbled").note, /not JSON/);
  assert.equal(row("flaky").cost_usd, 0.2);
});

Deno.test("tasks of a session continue one conversation, and others start their own", async () => {
  await using pack = playbook(
    `notes = session(name = "notes")
    a = agent(name = "a", prompt = "go", session = notes)
    b = agent(name = "b", prompt = "go", depends_on = [a])
    c = agent(name = "c", prompt = "go", session = notes, depends_on = [b])`,
    {
      "agent.sh": `echo {} >${RESULT}
        echo $CRUCIBLE_AGENT_SESSION,$CRUCIBLE_AGENT_SESSION_ACTION,$CRUCIBLE_AGENT_SESSION_ID >>$MARKS/turns`,
    },
  );
  await pack.run();
  const [a, b, c] = pack.marks("turns").map((line) => line.split(","));
  assert.deepEqual([a.slice(0, 2), b, c], [["notes", "start"], ["", "", ""], [
    "notes",
    "resume",
    a[2],
  ]]);
  assert.ok(a[2]);
});

Deno.test("a repair turn is told what was wrong, within one attempt and a bounded number of turns", async () => {
  await using pack = playbook(
    `mends = agent(name = "mends", prompt = "go", emits = {"n": "integer"}, emits_files = ["out.txt"], repair = 3)
    never = agent(name = "never", prompt = "go", emits = ["other"], repair = 2, required = False)`,
    {
      "agent.sh": `echo $CRUCIBLE_TASK >>$MARKS/turns; ${costs(0.1)}
        echo '{"n": "one"}' >${RESULT}
        grep -q '"n" must be an integer' "$CRUCIBLE_PROMPT_FILE" || exit 0
        echo '{"n": 1}' >${RESULT}; touch out.txt`,
    },
  );
  const { row } = await pack.run();
  const { status, attempts, cost_usd, repairs } = row("mends");
  assert.deepEqual([status, attempts, cost_usd], ["pass", 1, 0.2]);
  assert.deepEqual(
    repairs.map(({ round, of, cost_usd, notes }) => [round, of, cost_usd, notes.length]),
    [[1, 3, 0.1, 2]],
  );
  assert.equal(row("never").status, "fail");
  assert.deepEqual(pack.marks("turns"), ["mends", "mends", "never", "never", "never"]);
});

Deno.test("history gives the declared fields of earlier runs, oldest first, fenced for an agent", async () => {
  await using pack = playbook(
    `count = command(name = "count", run = "sh count.sh", emits = ["n"], history = 2)
    turn = agent(name = "turn", prompt = "go", history = 1)`,
    {
      "count.sh": `cp "$CRUCIBLE_INPUTS_FILE" "$MARKS/in"; echo x >>$MARKS/n
        echo "{\\"n\\": $(grep -c . $MARKS/n), \\"private\\": 1}"`,
      "agent.sh": `${SAVE_PROMPT}; echo {} >${RESULT}`,
    },
    { workflow: "history_record = count" },
  );
  const history = async (
    env,
  ) => (await pack.run({ env }), JSON.parse(pack.read("marks/in")).history);
  assert.deepEqual(await history(), { records: [], dropped: 0 });
  await history();
  await history();
  const { records } = await history();
  assert.deepEqual(records.map(({ verdict, entry }) => [verdict, entry.output]), [["pass", {
    n: 2,
  }], ["pass", { n: 3 }]]);
  assert.match(
    pack.read("marks/prompt"),
    /<<<EXTERNAL INPUT[^]*"n": 3[^]*<<<END EXTERNAL INPUT>>>/,
  );

  const supplied = JSON.stringify({ records: [{ run: "x".repeat(200) }, { run: "new" }] });
  assert.deepEqual(
    await history({ CRUCIBLE_HISTORY: supplied, CRUCIBLE_HISTORY_MAX_BYTES: "100" }),
    {
      records: [{ run: "new" }],
      dropped: 1,
    },
  );
  await assert.rejects(history({ CRUCIBLE_HISTORY: "{" }), /CRUCIBLE_HISTORY must be JSON/);
});
