// One suite for every harness, over streams recorded from the real programs. Those of hermes are
// what Crucible's plugin prints.

import assert from "node:assert/strict";
import { claudeResult, emit, replay } from "../../../support/fake_harness.ts";
import { binding, openTestAgent } from "./support.ts";

const hermesCall = {
  type: "usage",
  usage: { input_tokens: 1000, output_tokens: 50, cache_read_tokens: 200 },
};
const hermesTurn = emit(
  { type: "session", session_id: "h-1" },
  hermesCall,
  { type: "tool_use", name: "terminal", input: { command: "echo hello >> hello.txt" } },
  hermesCall,
  { type: "result", session_id: "h-2", text: "Done." },
);
const HERMES = {
  ok: hermesTurn,
  resume: hermesTurn,
  "auth-error": emit({ type: "result", error: "HTTP 401: invalid API key" }),
  overloaded: emit({ type: "result", error: "HTTP 529: Overloaded" }),
};

const RESUME = {
  claude: "--resume 877d820a-f3d5-46f5-aaa7-359aa6f935a1",
  codex: "resume 01a2ae01-2909-79d3-afd5-5d060064c8d2",
  opencode: "--session ses_d51fecbc3ffeFAPHxPRcK67YuI",
  pi: "--session 01a2ae01-428f-7053-ac2a-473a1fc5de4e",
  hermes: "--resume h-2",
};
const PROTOCOL = { claude: "messages", codex: "responses" };
/** Two model calls at the list price of claude-sonnet-4-6. */
const TURN_USD = 0.00762;

function openHarness(name, body, { toml = 'model = "claude-sonnet-4-6"', files, env } = {}) {
  const program =
    `#!/bin/sh\necho "$*" >"$HOME/args"; grep -s effort "$HERMES_HOME/config.yaml" >>"$HOME/args"\ncat >"$HOME/prompt"; env >"$HOME/env"\n${body}\n`;
  return openTestAgent(`harness = "${name}"\n${toml}`, {
    files: { [`bin/${name}`]: program, ...files },
    env,
  });
}

for (const [name, resumeFlag] of Object.entries(RESUME)) {
  const play = (stream) => name === "hermes" ? HERMES[stream] : replay(`${name}-${stream}`);
  const either = `case "$*" in *"${resumeFlag}"*) ${play("resume")};; *) ${play("ok")};; esac`;

  Deno.test(`P3: ${name} gets a 300 KB prompt on stdin, and its turn becomes events and cost`, async () => {
    await using agent = await openHarness(name, play("ok"));
    const prompt = `"é" $HOME\n`.repeat(30_000);
    const turn = await agent.turn({ prompt, effort: "high" });
    assert.deepEqual([turn.ending, turn.text, turn.costUnknown], ["done", "Done.", false]);
    assert.equal(turn.usd, TURN_USD);
    assert.equal(agent.read("home/prompt"), prompt);
    assert.match(agent.read("home/args"), /claude-sonnet-4-6/);
    assert.match(agent.read("home/args"), /high/);
    assert.match(turn.events.find(({ kind }) => kind === "tool").summary, /echo hello/);
    assert.deepEqual(turn.events.findLast(({ kind }) => kind === "tokens"), {
      kind: "tokens",
      input: 2000,
      output: 100,
      cache_read: 400,
      cache_write: 0,
      cost_usd: TURN_USD,
    });
  });

  Deno.test(`M3: ${name} resumes a session after a restart, and each turn is counted once`, async () => {
    await using agent = await openHarness(name, either);
    await agent.turn({ session: { name: "s", turn: 0 } });
    await agent.reopen();
    const second = await agent.turn({ session: { name: "s", turn: 1 } });
    assert.ok(agent.read("home/args").includes(resumeFlag));
    assert.equal(second.usd, TURN_USD);
  });

  Deno.test(`${name} carries on the same conversation in a repair turn`, async () => {
    await using agent = await openHarness(name, either);
    const repair = await agent.turn({ follow: await agent.turn() });
    assert.ok(agent.read("home/args").includes(resumeFlag));
    assert.equal(repair.usd, TURN_USD);
  });

  Deno.test(`M4: with exit 0, ${name}'s bad key is fatal and its overload is transport`, async () => {
    for (const [stream, ending] of [["auth-error", "fatal"], ["overloaded", "transport"]]) {
      await using agent = await openHarness(name, play(stream));
      const turn = await agent.turn();
      assert.deepEqual([turn.ending, turn.usd], [ending, 0]);
      assert.match(turn.note, /401|529/);
    }
  });

  Deno.test(`M4: ${name} exiting 0 without finishing a turn is no pass`, async () => {
    await using agent = await openHarness(name, "echo Please update");
    const turn = await agent.turn();
    assert.equal(turn.ending, "transport");
    assert.match(turn.note, /without finishing its turn: Please update/);
  });

  Deno.test(`M3: a price in the manifest beats ${name}'s own`, async () => {
    const price = "{ input = 100, output = 1000, cache_read = 0 }";
    const toml =
      `model = "fake-model"\nprices = { fake-model = ${price}, claude-sonnet-4-6 = ${price} }`;
    await using agent = await openHarness(name, play("ok"), { toml });
    assert.equal((await agent.turn()).usd, 0.3);
  });

  Deno.test(`${name} takes its model, key and price from the agent binding`, async () => {
    const CRUCIBLE_INFERENCE = binding({
      protocol: PROTOCOL[name] ?? "chat_completions",
      url: "http://127.0.0.1:9/v1",
      model: name === "pi" ? "fake-model" : "claude-sonnet-4-6",
      key_env: "MY_KEY",
      price: { input: 10, output: 10 },
    });
    const env = { CRUCIBLE_INFERENCE, MY_KEY: "made-up" };
    await using agent = await openHarness(name, play("ok"), { toml: 'model = "other"', env });
    assert.deepEqual(await agent.check([{}], true), { problems: [], warnings: [] });
    assert.equal((await agent.turn()).usd, 0.025);
    assert.doesNotMatch(agent.read("home/args"), /other|made-up/);
    assert.match(agent.read("home/env"), /^(\w+_API|CRUCIBLE_AGENT)_KEY=made-up$/m);
  });

  Deno.test(`a missing ${name} is named with its fix, and a turn of it is fatal`, async () => {
    await using agent = await openTestAgent(`harness = "${name}"`, { env: { PATH: "/nowhere" } });
    assert.match((await agent.check()).problems[0], new RegExp(`${name} .*not on PATH.*install`));
    assert.equal((await agent.turn()).ending, "fatal");
  });

  Deno.test(`a missing ${name} login is named with its fix`, async () => {
    const body = `echo '{"loggedIn": false} Not logged in. No models available.'`;
    await using agent = await openHarness(name, body);
    assert.match((await agent.check()).problems[0], /not logged in: .*_API_KEY/);
  });

  Deno.test(`${name} finds the toolbox during a turn, and it is gone afterwards`, async () => {
    await using agent = await openHarness(
      name,
      `ls .*/skills/*/SKILL.md >"$HOME/seen"; ${play("ok")}`,
      {
        toml: 'toolbox_dir = "tools"\ntoolbox_exclude = ["b"]',
        files: { "pack/tools/a/SKILL.md": "", "pack/tools/b/SKILL.md": "" },
      },
    );
    await agent.turn();
    const seen = agent.read("home/seen");
    assert.match(seen, /^\.\w+\/skills\/a\/SKILL.md\n$/);
    assert.equal(agent.exists(`pack/workspace/${seen.trim()}`), false);
  });
}

Deno.test("M3: tokens of an unknown model, or claude's guess at its price, are an unknown cost", async () => {
  const guess = { mystery: { inputTokens: 9, outputTokens: 9, costUSD: 1, costBasis: "unknown" } };
  for (
    const [name, body] of [
      ["codex", replay("codex-ok")],
      ["opencode", `${replay("opencode-ok")} | sed 's/"cost":0.00381/"cost":0/'`],
      ["claude", emit(claudeResult({ model_usage_since_last_result: guess }))],
    ]
  ) {
    await using agent = await openHarness(name, body, { toml: 'model = "mystery"' });
    const turn = await agent.turn();
    assert.deepEqual([turn.ending, turn.costUnknown, turn.usd], ["done", true, 0], name);
    assert.equal(turn.events.at(-1).cost_usd, undefined);
    assert.match((await agent.check([{}], true)).problems[0], /mystery.*cannot be enforced/);
    const capped = await agent.turn({ budgetUsd: 5 });
    assert.deepEqual([capped.ending, /agent\.prices/.test(capped.note)], ["fatal", true], name);
  }
});

Deno.test("M3: a ceiling is accepted for current models, and for those that only the harness can name", async () => {
  await using agent = await openHarness("claude", "", { toml: "" });
  const models = ["claude-opus-5-6", "claude-sonnet-5-6[1m]", "opus", "openai/gpt-6.2-sol"];
  const turns = [{}, { harness: "pi" }, ...models.map((model) => ({ model }))];
  const { problems } = await agent.check(turns, true);
  assert.deepEqual(problems.filter((problem) => /price/.test(problem)), []);
});

Deno.test("M3: a call with a very long prompt is charged the dearer rate", async () => {
  const call = (id, input_tokens) => ({
    type: "assistant",
    message: { id, model: "claude-haiku-5-5", usage: { input_tokens } },
  });
  await using agent = await openHarness("claude", emit(call("a", 100_000), call("b", 200_000)));
  assert.deepEqual((await agent.turn()).spends, [0.01, 0.1]);
});

Deno.test("M3: what pi spends beside its answers is counted", async () => {
  const usage = (total) => ({ input: 1, cost: { total } });
  const asides = emit(
    { type: "compaction_end", result: { usage: usage(0.4) } },
    { type: "entry_appended", entry: { type: "usage", kind: "cache_warm", usage: usage(0.2) } },
    { type: "message_end", message: { role: "toolResult", usage: usage(0.1) } },
  );
  await using agent = await openHarness("pi", `${replay("pi-ok")}; ${asides}`);
  const { ending, usd } = await agent.turn();
  assert.deepEqual([ending, usd], ["done", 0.70762]);
});

Deno.test("M3: each of claude's results adds to the last", async () => {
  const result = (shares) =>
    claudeResult({ total_cost_usd: 0.5, model_usage_since_last_result: shares });
  const share = (costUSD) => ({ "claude-opus-4-6": { outputTokens: 1, costUSD } });
  await using agent = await openHarness(
    "claude",
    emit(result(share(0.3)), result(share(0.2)), result({})),
  );
  assert.equal((await agent.turn()).usd, 0.5);
});

Deno.test("M3: an older claude's running total is counted once", async () => {
  const result = (usd) => emit(claudeResult({ total_cost_usd: usd }));
  await using agent = await openHarness(
    "claude",
    `case "$*" in *--resume*) ${result(0.5)};; *) ${result(0.2)};; esac`,
  );
  const first = await agent.turn();
  assert.deepEqual([first.usd, (await agent.turn({ follow: first })).usd], [0.2, 0.3]);
});

Deno.test("M4: a quota notice given as the answer is transport, with its reset time", async () => {
  const notice = claudeResult({ result: "Claude AI usage limit reached|1900000000" });
  await using agent = await openHarness("claude", emit(notice));
  const turn = await agent.turn();
  assert.deepEqual([turn.ending, turn.retryAt], ["transport", 1_900_000_000_000]);
});

Deno.test("M4: claude is not left to retry a bad key", async () => {
  await using agent = await openHarness(
    "claude",
    `${replay("claude-auth-error")} | head -3; sleep 600`,
  );
  assert.equal((await agent.turn()).ending, "fatal");
});

Deno.test("claude is given what is left of the budget, and the tools to deny", async () => {
  const toml = 'disallowed_tools = ["WebSearch", "Bash(git push *)"]';
  await using agent = await openHarness("claude", replay("claude-ok"), { toml });
  await agent.turn({ budgetUsd: 0.6 });
  assert.match(agent.read("home/args"), /--max-budget-usd 0\.6000/);
  assert.match(agent.read("home/args"), /--disallowedTools WebSearch,Bash\(git push \*\) /);
});

Deno.test("a tool that the harness cannot deny draws a warning", async () => {
  const toml = 'disallowed_tools = ["WebSearch", "Edit"]';
  await using agent = await openHarness("codex", "", { toml });
  assert.deepEqual((await agent.check()).warnings, [
    "codex cannot deny these disallowed_tools: Edit",
  ]);
});

Deno.test("a conversation that the harness has lost is started again", async () => {
  const lost = "echo 'No conversation found with session ID: x' >&2; exit 1";
  await using agent = await openHarness(
    "claude",
    `case "$*" in *--resume*) ${lost};; esac; ${replay("claude-ok")}`,
  );
  const turn = await agent.turn({ follow: await agent.turn() });
  assert.equal(turn.ending, "done");
  assert.match(turn.events.find(({ kind }) => kind === "log").text, /new conversation/);
});
