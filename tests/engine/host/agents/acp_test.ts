// The acp harness against a scripted agent. tests/services/acp_test.ts has real ones.

import assert from "node:assert/strict";
import { ROOT } from "../../../support/mod.ts";
import { openTestAgent } from "./support.ts";

async function open(how, keys = "") {
  const command = `deno run -A --no-config ${ROOT}/tests/support/acp_agent.ts '${
    JSON.stringify(how)
  }'`;
  const agent = await openTestAgent(
    `backend = "local"\nharness = "acp"\nacp.command = ${JSON.stringify(command)}\n${keys}`,
  );
  const requests = () => agent.read("home/requests").trim().split("\n").map(JSON.parse);
  return { ...agent, requests };
}

const said = ({ events }) => events.filter(({ kind }) => ["text", "tool"].includes(kind));

Deno.test("a turn is allowed its tools, and its words and cost are reported", async () => {
  await using agent = await open({ usd: 0.25 }, 'model = "large"');
  assert.deepEqual((await agent.check()).problems, []);
  const turn = await agent.turn({ budgetUsd: 1 });
  assert.deepEqual([turn.ending, turn.text, turn.usd], ["done", "All done.", 0.25], turn.note);
  assert.deepEqual(said(turn), [
    { kind: "tool", name: "edit", summary: "write hello" },
    { kind: "text", text: "All done." },
  ]);
  assert.equal(agent.read("pack/workspace/hello"), "allow_once");
  const [start, session, model, prompt] = agent.requests().map(({ params }) => params);
  assert.deepEqual(start.clientCapabilities, {});
  assert.equal(session.cwd, agent.path("pack/workspace"));
  assert.deepEqual([model.value, prompt.prompt[0].text], ["a/large", "Write hello."]);
});

Deno.test("a session is loaded again, and only its new words and cost count", async () => {
  for (const loads of [true, false]) {
    await using agent = await open({ usd: 0.25, loads });
    const first = await agent.turn();
    const second = await agent.turn({ follow: first });
    assert.deepEqual([second.ending, second.usd, said(second)], ["done", 0.25, said(first)]);
    assert.equal(agent.requests().some(({ method }) => method === "session/load"), loads);
  }
});

Deno.test("tokens are priced by the session's model, and silence cannot outlast a ceiling", async () => {
  const usage = { totalTokens: 3e6, inputTokens: 1e6, outputTokens: 1e6, thoughtTokens: 1e6 };
  await using counted = await open({ usage }, "prices.small = { input = 1, output = 2 }");
  assert.equal((await counted.turn({ budgetUsd: 9 })).usd, 5);

  // No more than the context is the last call alone, and its one tool needed another.
  await using last = await open(
    { usage, context: 3e6 },
    "prices.small = { input = 1, output = 2 }",
  );
  assert.equal((await last.turn()).usd, 10);

  await using silent = await open({});
  const free = await silent.turn();
  assert.deepEqual([free.ending, free.costUnknown], ["done", true]);
  const capped = await silent.turn({ budgetUsd: 9 });
  assert.equal(capped.ending, "fatal");
  assert.match(capped.note, /does not say what it spends/);
});

Deno.test("spend is seen during the turn, which can then be stopped", async () => {
  await using agent = await open({ usd: 2, hangs: true });
  const stop = new AbortController();
  const turn = await agent.turn({ signal: stop.signal, onSpend: () => stop.abort() });
  assert.deepEqual([turn.ending, turn.usd], ["aborted", 2]);
});

Deno.test("each way to fail has its ending", async () => {
  const error = (failsAt, code, message) => ({ failsAt, error: { code, message } });
  const cases = [
    [error("session/new", -32000, "Sign in"), "", "fatal", /Sign in; log in to the agent/],
    [error("session/prompt", -32603, "529 overloaded"), "", "transport", /overloaded/],
    [{ diesAt: "initialize" }, "", "transport", /exit 3/],
    [{ stopReason: "max_tokens" }, "", "error", /stopped: max_tokens/],
    [{}, 'model = "huge"', "fatal", /no model huge; it has a\/small, a\/large/],
  ];
  for (const [how, keys, ending, note] of cases) {
    await using agent = await open(how, keys);
    const turn = await agent.turn();
    assert.equal(turn.ending, ending, turn.note);
    assert.match(turn.note, note);
  }
});

Deno.test("an agent that stays after its answer is ended, and has still answered", async () => {
  await using agent = await open({ lingers: true });
  assert.equal((await agent.turn()).ending, "done");
});

Deno.test("a missing command or program is found before the first turn", async () => {
  for (
    const [keys, expected] of [["", /needs \[agent.acp\].command/], [
      'acp.command = "A=1 absent --acp"',
      /absent harness is not on PATH/,
    ]]
  ) {
    await using agent = await openTestAgent(`backend = "local"\nharness = "acp"\n${keys}`);
    assert.match((await agent.check()).problems.join(), expected);
  }
});
