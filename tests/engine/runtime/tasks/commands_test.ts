import assert from "node:assert/strict";
import { ECHO, playbook, prints } from "../../../support/playbook.ts";

Deno.test("a command's last line is its result, and a silent one passes only if it declares nothing", async () => {
  await using pack = playbook(`
    json = command(name = "json", run = "echo noise; echo '{\\"n\\": 1}'; echo")
    silent = command(name = "silent", run = "echo just words")
    owed = command(name = "owed", run = "echo just words", emits = ["n"], required = False)
    exit = command(name = "exit", run = "echo broke >&2; exit 2", required = False)
    noted = command(name = "noted", run = ${
    prints({ status: "pass", note: "tabs" }, "exit 1")
  }, required = False)
    said = command(name = "said", run = ${
    prints({ status: "fail", note: "no luck" })
  }, required = False)
    skips = command(name = "skips", run = ${
    prints({ status: "skipped" })
  }, emits = ["n"], required = False)
    data = command(name = "data", run = ${prints({ status: "open", pass: false })})`);
  const { tasks, valid } = await pack.run();
  assert.ok(valid);
  assert.deepEqual(tasks.map(({ status, note, output }) => [status, note, output]), [
    ["pass", "", { n: 1 }],
    ["pass", "", {}],
    ["fail", "its last line is not JSON: just words", undefined],
    ["fail", "exit 2: broke", undefined],
    ["fail", "exit 1: tabs", { status: "pass", note: "tabs" }],
    ["fail", "no luck", { status: "fail", note: "no luck" }],
    ["skipped", 'it reported "status": "skipped"', { status: "skipped" }],
    ["pass", "", { status: "open", pass: false }],
  ]);
});

Deno.test("an evaluation passes on its own word and its threshold, and records the outcome", async () => {
  const cases = [
    [{ score: 5 }, 'threshold = 5, direction = "lower"', true],
    [{ score: 5.1 }, 'threshold = 5, direction = "lower"', false],
    [{ score: 4, pass: true }, 'threshold = 5, direction = "higher"', false],
    [{ score: 9, pass: false }, 'threshold = 5, direction = "higher"', false],
    [{ score: "3" }, 'threshold = 5, direction = "lower"', false],
    [{}, "", true],
  ];
  await using pack = playbook(
    cases.map(([output, keywords], n) =>
      `e${n} = evaluate(name = "e${n}", run = ${prints(output)}, required = False, ${keywords})`
    ).join("\n") + '\nmute = evaluate(name = "mute", run = "true", required = False)',
  );
  const { row } = await pack.run();
  cases.forEach(([output, , pass], n) => {
    assert.deepEqual([row(`e${n}`).status, row(`e${n}`).output], [pass ? "pass" : "fail", {
      ...output,
      pass,
    }]);
  });
  assert.equal(row("mute").status, "fail");
});

Deno.test("a broken declaration fails the task, names each field and keeps the output", async () => {
  const output = {
    i: 1.5,
    l: "ftp://x",
    label: "c",
    doc: { size: "hunter2" },
    fine: ["https://a.example"],
  };
  await using pack = playbook(
    `t = command(name = "t", run = ${prints(output)}, emits = {"i": "integer", "l": "link",
      "label": ["a", "b"], "doc": schema_file("doc.json"), "fine": "links", "gone": "string"})`,
    { "doc.json": '{"properties": {"size": {"type": "integer"}}}' },
  );
  const { tasks: [task], reason } = await pack.run();
  assert.equal(reason, "short-circuited at t");
  assert.deepEqual(task.output, output);
  for (
    const part of [
      '"i" must be an integer',
      '"l" must be an http',
      '"a", "b"',
      "/size",
      '"gone" is missing',
    ]
  ) {
    assert.ok(task.note.includes(part), `${part} in ${task.note}`);
  }
  assert.doesNotMatch(task.note, /hunter2|fine/);
});

Deno.test("the three joins give each task the inputs they promise", async () => {
  await using pack = playbook(`
    params = {"depth": {"type": "int", "default": 2}}
    good = command(name = "good", run = ${prints({ n: 1 })})
    bad = command(name = "bad", run = ${prints({ n: 2 }, "exit 1")}, required = False)
    all = command(name = "all", run = "true", depends_on = [good, bad], required = False)
    some = command(name = "some", run = ${ECHO}, depends_on = [good, bad], join = "passed")
    none = command(name = "none", run = "true", depends_on = [bad], join = "passed", required = False)
    any = command(name = "any", run = ${ECHO}, depends_on = [bad, all], join = "settled")`);
  const { row, valid } = await pack.run({ params: { depth: "3" } });
  assert.ok(valid);
  assert.deepEqual(row("all").blocked, { reason: "dependency_did_not_pass", task: "bad" });
  assert.equal(row("none").status, "blocked");
  assert.deepEqual(row("some").output.inputs, { good: { n: 1 }, params: { depth: 3 } });
  assert.deepEqual(row("any").output.inputs, {
    bad: { status: "fail", note: "exit 1", output: { n: 2 }, files: false },
    all: { status: "blocked", note: "bad did not pass", output: null, files: false },
    params: { depth: 3 },
  });
});

Deno.test("P3: a 5 MB result and a 300 KB prompt arrive intact", async () => {
  const text = 'q"é\\😀 '.repeat(500_000);
  const prompt = "word ".repeat(30_000);
  await using pack = playbook(
    `big = command(name = "big", run = "cat ../big.json")
    next = command(name = "next", run = "test -z \\"$CRUCIBLE_INPUTS\\" && cp $CRUCIBLE_INPUTS_FILE $MARKS/in", depends_on = [big])
    turn = agent(name = "turn", prompt = prompt_file("p.md") + prompt_file("p.md"))`,
    {
      "big.json": JSON.stringify({ text }),
      "p.md": prompt,
      "agent.sh": 'cp "$CRUCIBLE_PROMPT_FILE" "$MARKS/prompt"; echo {} >PLAN_TASK_RESULT.json',
    },
  );
  assert.ok((await pack.run()).valid);
  assert.ok(JSON.parse(pack.read("marks/in")).big.text === text);
  assert.ok(pack.read("marks/prompt").startsWith((prompt + prompt).trim()));
});

Deno.test("T3: odd names are ordinary, and keys and large integers stay as written", async () => {
  const written = '{"10":1,"2":{"id":12345678901234567891},"__proto__":3}';
  await using pack = playbook(`
    a = command(name = "__proto__", run = ${JSON.stringify(`echo '${written}'`)})
    b = command(name = "constructor", run = "true")
    c = command(name = "7", run = "true")
    d = command(name = "1", run = "cp $CRUCIBLE_INPUTS_FILE $MARKS/in", depends_on = [a, b, c])`);
  const { tasks } = await pack.run();
  assert.deepEqual(tasks.map(({ name }) => name), ["__proto__", "constructor", "7", "1"]);
  assert.equal(
    pack.read("marks/in"),
    `{"__proto__":${written},"constructor":{},"7":{},"params":{}}`,
  );
});

Deno.test("P1: a task that ignores SIGTERM fails at its timeout and is not tried again", async () => {
  await using pack = playbook(
    `slow = command(name = "slow", run = "trap '' TERM; echo x >>$MARKS/ran; touch junk; sleep 600", timeout = "1s")`,
  );
  const { tasks: [task] } = await pack.run();
  assert.deepEqual([task.status, task.attempts], ["fail", 1]);
  assert.match(task.note, /^timed out/);
  assert.ok(!pack.exists("workspace/junk"));
});

Deno.test("tasks never see the webhook, the pod token or the decision key", async () => {
  await using pack = playbook(`t = command(name = "t", run = "env >$MARKS/env")`);
  const binding = { role: "decision", protocol: "decisions", model: "m", key_env: "MY_KEY" };
  const env = {
    CRUCIBLE_INFERENCE: JSON.stringify({ version: 1, bindings: [binding] }),
    MY_KEY: "canary-1",
    SLACK_WEBHOOK_URL: "http://127.0.0.1:1/canary-2",
    CRUCIBLE_POD_TOKEN: "canary-3",
    ORDINARY: "seen",
  };
  await pack.run({ env });
  assert.doesNotMatch(pack.read("marks/env"), /canary|CRUCIBLE_INFERENCE/);
  assert.match(pack.read("marks/env"), /ORDINARY=seen/);
  assert.match(pack.read("marks/env"), /CRUCIBLE_TASK=t\n/);
});
