import assert from "node:assert/strict";
import { emit } from "../../../support/fake_harness.ts";
import { openScript, openTestAgent } from "./support.ts";
import { playbook } from "../../../support/playbook.ts";

Deno.test("P3: a script always has the prompt in a file, and in a variable up to 64 KiB", async () => {
  await using agent = await openScript('cp "$CRUCIBLE_PROMPT_FILE" p; echo "${#CRUCIBLE_PROMPT}"');
  for (const [size, inVariable] of [[65536, "65536"], [65537, "0"]]) {
    const turn = await agent.turn({ prompt: "x".repeat(size) });
    assert.deepEqual([turn.text, agent.read("pack/workspace/p").length], [inVariable, size]);
  }
});

Deno.test("a script gets the pack's variables and the task's, without the engine's trace", async () => {
  await using agent = await openScript(
    'echo "$A $CRUCIBLE_TASK $CRUCIBLE_MODEL [$CRUCIBLE_EFFORT$TRACEPARENT]"',
    'env = { A = "a" }',
    { env: { TRACEPARENT: "00-1" } },
  );
  assert.equal((await agent.turn({ model: "m" })).text, "a work m []");
});

Deno.test("a session keeps its id across a restart, and a turn that runs again starts the same way", async () => {
  await using agent = await openScript(
    "echo $CRUCIBLE_AGENT_SESSION $CRUCIBLE_AGENT_SESSION_ACTION $CRUCIBLE_AGENT_SESSION_ID",
  );
  const turn = async (name, turn) => (await agent.turn({ session: { name, turn } })).text;
  assert.match(await turn("__proto__", 0), /^__proto__ start /);
  const [, , id] = (await turn("__proto__", 0)).split(" ");
  await agent.reopen();
  for (const number of [1, 1, 2]) {
    assert.equal(await turn("__proto__", number), `__proto__ resume ${id}`);
  }
  assert.ok(!(await turn("other", 0)).includes(id));
  const first = await agent.turn();
  assert.equal(first.text, "");
  assert.match((await agent.turn({ follow: first })).text, /^work resume \S+$/);
});

Deno.test("a script's running totals become increments that add up to its cost", async () => {
  await using agent = await openScript(emit(
    { kind: "tokens", cost_usd: 0.1 },
    { kind: "tokens", cost_usd: 0.3 },
    { kind: "tokens", cost_usd: -5 },
    { v: 1, kind: "result", subtype: "success", cost_usd: 0.4 },
  ));
  assert.deepEqual((await agent.turn()).spends, [0.1, 0.2, 0.1]);
});

Deno.test("a script's ending follows its events and its exit code", async () => {
  const error = (message) => emit({ kind: "error", message });
  for (
    const [script, ending, note] of [
      ["echo '{not json'; echo '{\"a\": 1}'", "done", /^$/],
      ["echo oops >&2; exit 3", "error", /exit 3.*oops/],
      [error("the patch did not apply"), "error", /patch/],
      [error("529 Overloaded"), "transport", /529/],
      [error("401 invalid API key"), "fatal", /401/],
      [`echo "You've hit your usage limit"`, "transport", /usage limit/],
    ]
  ) {
    await using agent = await openScript(script);
    const turn = await agent.turn();
    assert.equal(turn.ending, ending, script);
    assert.match(turn.note, note);
  }
});

Deno.test("a turn ends at [agent].timeout", async () => {
  await using agent = await openScript("sleep 600", 'timeout = "1s"');
  assert.equal((await agent.turn()).ending, "timeout");
});

Deno.test("M2: a stop ends a turn that is working, but not one that has given its result", async () => {
  for (
    const [kind, rest, ending] of [["tokens", "sleep 600", "aborted"], [
      "result",
      "sleep 0.2",
      "done",
    ]]
  ) {
    await using agent = await openScript(`${emit({ kind, cost_usd: 2 })}; ${rest}`);
    const stop = new AbortController();
    const turn = await agent.turn({ signal: stop.signal, onSpend: () => stop.abort() });
    assert.deepEqual([turn.ending, turn.usd], [ending, 2]);
  }
});

Deno.test("P4: a flood of plain output adds a bounded number of events", async () => {
  await using agent = await openScript("seq 5000");
  assert.equal((await agent.turn()).events.filter(({ kind }) => kind === "raw").length, 200);
});

Deno.test("secrets arrive as variables and as files, and the files leave with the run", async () => {
  await using pack = playbook(
    'work = agent(name = "work", prompt = "go")',
    { "agent.sh": 'echo "$API $(cat ~/.config/key) [$CRUCIBLE_SECRET_KEY_FILE]" >$MARKS/seen' },
    {
      manifest:
        '[[secret]]\nname = "api"\n[[secret]]\nname = "key.file"\nkind = "file"\npath = ".config/key"',
    },
  );
  const secrets = { CRUCIBLE_SECRET_API: "value-one", CRUCIBLE_SECRET_KEY_FILE: "value-two" };
  await pack.run({ env: { ...secrets, HOME: pack.path("home") } });
  assert.deepEqual(pack.marks("seen"), ["value-one value-two []"]);
  assert.equal(pack.exists("home/.config/key"), false);
});

Deno.test("a check names a missing secret, script and toolbox", async () => {
  await using agent = await openTestAgent(
    'backend = "command"\ntoolbox_dir = "none"\n[[secret]]\nname = "t"\nenv = "TOKEN"',
  );
  const { problems } = await agent.check();
  assert.match(problems.join("\n"), /"t" has no value: set TOKEN\n.*agent_cmd.*\n.*toolbox_dir/);
});
