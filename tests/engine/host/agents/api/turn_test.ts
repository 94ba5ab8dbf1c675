// The api harness against a scripted model on loopback, through the real clients.

import assert from "node:assert/strict";
import { fakeModel } from "../../../../support/fake_model.ts";
import { binding, openTestAgent } from "../support.ts";

const edit = (search, replace, path = "a.py") =>
  `${path}\n<<<<<<< SEARCH\n${search}\n=======\n${replace}\n>>>>>>> REPLACE\n`;
const GOOD = { text: `Raise x\n\nIt is larger.\n\n${edit("x = 1", "x = 2")}` };
const PRICE = "[agent.prices.m]\ninput = 1\noutput = 100\ncache_read = 0.5";
/** 1000 fresh, 200 cached and 50 output tokens. */
const CALL_USD = 0.0061;

/** `steps` are the model's replies in turn. The last one repeats. */
async function open(steps, { keys = "", files, env, price = PRICE } = {}) {
  const model = fakeModel(() => {
    const step = steps[Math.min(model.requests.length, steps.length) - 1];
    return typeof step === "function" ? step() : step;
  }, { toolless: true });
  const agent = await openTestAgent(
    `harness = "api"\nmodel = "m"\n[agent.api]\nurl = "${model.url}"\n${keys}\n${price}`,
    { files: { "pack/workspace/a.py": "x = 1\n", ...files }, env },
  );
  const scope = { chosen: true, files: () => ["a.py"], allows: (path) => path !== "judge.py" };
  return {
    ...agent,
    requests: model.requests,
    file: (name = "a.py") => agent.read(`pack/workspace/${name}`),
    propose: (request) => agent.turn({ scope, ...request }),
    async [Symbol.asyncDispose]() {
      await model[Symbol.asyncDispose]();
      await agent[Symbol.asyncDispose]();
    },
  };
}

const refusal = (status, message, headers) => () => (
  { response: Response.json({ error: { message } }, { status, headers }) }
);
const streamOf = (body) => ({
  response: new Response(body, { headers: { "content-type": "text/event-stream" } }),
});
const chunk = (content, finish_reason = null) =>
  `data: ${JSON.stringify({ choices: [{ index: 0, delta: { content }, finish_reason }] })}\n\n`;

for (const protocol of ["chat_completions", "responses", "messages"]) {
  const keys = `protocol = "${protocol}"\nkey_env = "MY_KEY"`;
  const env = { MY_KEY: "made-up-key-1234" };

  Deno.test(`${protocol}: one call edits the file, explains itself and is paid for`, async () => {
    await using agent = await open([GOOD], { keys, env });
    assert.deepEqual((await agent.check([{}], true)).problems, []);
    const turn = await agent.propose();
    assert.deepEqual([turn.ending, turn.harness, turn.model], ["done", "api", "m"], turn.note);
    assert.equal(agent.file(), "x = 2\n");
    assert.equal(agent.file("CANDIDATE.md"), "Raise x\n\nIt is larger.\n");
    assert.equal(turn.usd, CALL_USD);
    const [{ prompt, key }, ...more] = agent.requests;
    assert.ok(prompt.startsWith("Write hello.\n\n## Files\n\na.py\n```py\nx = 1\n```\n"), prompt);
    assert.deepEqual([key, more], [env.MY_KEY, []]);
  });

  Deno.test(`${protocol}: a reply that the token limit cut off is never applied`, async () => {
    await using agent = await open([{ ...GOOD, cutOff: true }], { keys, env });
    const turn = await agent.propose();
    assert.equal(turn.ending, "error");
    assert.match(turn.note, /token limit/);
    assert.equal(agent.file(), "x = 1\n");
    assert.equal(turn.usd, 2 * CALL_USD, "a model that repeats itself is not asked a third time");
  });
}

Deno.test("a reply that does not apply is fed back, and none of it is kept", async () => {
  const half = { text: edit("x = 1", "x = 7") + edit("y = 1", "y = 2") };
  await using agent = await open([half, { text: "Sorry." }, GOOD]);
  assert.equal((await agent.propose()).ending, "done");
  assert.match(agent.requests[1].prompt, /SEARCH text is not in a\.py.*\ny = 1/);
  assert.equal(agent.requests[1].prompts.length, 2);
  assert.equal(agent.file(), "x = 2\n");
});

Deno.test("a reply writes nothing outside the tree, the fence, or what it was shown", async () => {
  const paths = ["../out.txt", ".git/hooks/a.sh", "link/out.txt", "judge.py", "unseen.py"];
  for (const path of paths) {
    const reply = { text: `${GOOD.text}\n${path}\n\`\`\`\nnew\n\`\`\`` };
    await using agent = await open([reply], { files: { "pack/workspace/unseen.py": "old" } });
    Deno.symlinkSync(agent.path("pack"), agent.path("pack/workspace/link"));
    const turn = await agent.propose();
    assert.ok(turn.ending === "error" && turn.note.includes(path), turn.note);
    assert.deepEqual([agent.file(), agent.file("unseen.py")], ["x = 1\n", "old"]);
    assert.ok(!agent.exists("pack/out.txt"));
  }
});

Deno.test("an edited script keeps its run bit", async () => {
  await using agent = await open([GOOD]);
  Deno.chmodSync(agent.path("pack/workspace/a.py"), 0o755);
  await agent.propose();
  assert.equal(Deno.statSync(agent.path("pack/workspace/a.py")).mode & 0o777, 0o755);
});

Deno.test("a busy server is asked again, a quota is waited for, and a refusal is final", async () => {
  await using busy = await open([refusal(429, "slow down", { "retry-after": "0" }), GOOD]);
  const retried = await busy.propose();
  assert.deepEqual([retried.ending, retried.usd], ["done", CALL_USD]);
  assert.equal(retried.events.filter(({ kind }) => kind === "retry").length, 1);

  await using spent = await open([refusal(429, "quota", { "retry-after": "3600" })]);
  const waits = await spent.propose();
  assert.deepEqual([waits.ending, waits.usd, spent.requests.length], ["transport", 0, 1]);
  assert.ok(Math.abs(waits.retryAt - Date.now() - 3600_000) < 60_000);

  for (const [status, message] of [[401, "bad key"], [400, "the prompt is too long"]]) {
    await using refused = await open([refusal(status, message)]);
    const turn = await refused.propose();
    assert.deepEqual([turn.ending, refused.requests.length], ["fatal", 1]);
    assert.match(turn.note, new RegExp(`127.0.0.1:\\d+: ${status}.*${message}`));
  }
});

Deno.test("a stream that breaks off is not applied, and is still paid for", async () => {
  await using agent = await open([() => streamOf(chunk(GOOD.text))]);
  const turn = await agent.propose();
  assert.deepEqual([turn.ending, agent.file()], ["transport", "x = 1\n"]);
  assert.ok(turn.usd > 0.002, String(turn.usd));
});

Deno.test("a server that counts no tokens is charged by the length of the text", async () => {
  await using agent = await open([() => streamOf(chunk(GOOD.text, "stop"))]);
  const turn = await agent.propose();
  assert.deepEqual([turn.ending, turn.costUnknown, turn.usd > 0.002], ["done", false, true]);
});

Deno.test("a turn ends at its time limit, and when it is stopped", async () => {
  const stop = new AbortController();
  const endless = () => streamOf(new ReadableStream());
  await using agent = await open([endless, () => (stop.abort(), endless())]);
  assert.equal((await agent.propose({ timeoutMs: 500 })).ending, "timeout");
  assert.equal((await agent.propose({ signal: stop.signal })).ending, "aborted");
});

Deno.test("a reply gets no more tokens than the ceiling has room for", async () => {
  await using agent = await open([GOOD, { text: "No edit." }]);
  await agent.propose();
  assert.equal(agent.requests[0].body.max_tokens, undefined);
  await agent.propose({ budgetUsd: 0.5 });
  const { max_tokens } = agent.requests[1].body;
  assert.ok(max_tokens > 4900 && max_tokens < 5000, String(max_tokens));
  const before = agent.requests.length;
  await agent.propose({ budgetUsd: CALL_USD / 2 });
  assert.equal(agent.requests.length, before + 1);
});

Deno.test("a task gets its inputs, writes its result, and is remembered", async () => {
  const reply = { text: 'Done.\n```json\n{"n": 1}\n```' };
  await using agent = await open([reply], { files: { "pack/workspace/inputs/a/b.txt": "facts" } });
  await agent.turn({ session: { name: "s", turn: 0 } });
  assert.equal(agent.file("PLAN_TASK_RESULT.json"), '{"n": 1}\n');
  assert.match(agent.requests[0].prompt, /inputs\/a\/b.txt\n```txt\nfacts/);
  await agent.reopen();
  const second = await agent.turn({ session: { name: "s", turn: 1 }, prompt: "More." });
  await agent.turn({ follow: second, prompt: "Mend it." });
  assert.deepEqual(agent.requests.map(({ prompts }) => prompts.length), [1, 2, 3]);
});

Deno.test("a provider's key is never sent to another server, and a binding beats the pack", async () => {
  const env = { OPENAI_API_KEY: "made-up-key-1234" };
  await using agent = await open([GOOD], { env });
  await agent.propose();
  assert.equal(agent.requests[0].key, "none");

  await using other = fakeModel(() => GOOD, { toolless: true });
  const bound = { protocol: "messages", url: other.url, model: "m", key_env: "OPENAI_API_KEY" };
  await using second = await open([], { env: { ...env, CRUCIBLE_INFERENCE: binding(bound) } });
  assert.equal((await second.propose()).ending, "done");
  assert.deepEqual([other.requests[0].key, second.requests], [env.OPENAI_API_KEY, []]);
});

Deno.test("what would stop a call is found before the first", async () => {
  const broker = '[[secret]]\nname = "k"\n[[capabilities.secret]]\nname = "k"\n' +
    'context = "broker"\nsystem = "x"\nscope = "y"';
  const cases = [
    ["", {}, /needs a model/],
    ['model = "qwen3"', {}, /nothing says where the model qwen3 is served/],
    ['model = "claude-sonnet-4-6"', {}, /set ANTHROPIC_API_KEY/],
    ['model = "openrouter/a/b"', { OPENAI_API_KEY: "k" }, /set OPENROUTER_API_KEY/],
    ['model = "qwen3"', { OPENAI_BASE_URL: "localhost:1" }, /OPENAI_BASE_URL must be an http/],
    ['model = "qwen3"', { OPENAI_BASE_URL: "http://127.0.0.1:1" }, /no price is known/],
    [
      `model = "m"\napi = { url = "http://127.0.0.1:1", key_env = "K" }\n${broker}`,
      { K: "v" },
      /set K/,
    ],
  ];
  for (const [keys, env, expected] of cases) {
    await using agent = await openTestAgent(`harness = "api"\n${keys}`, { env });
    assert.match((await agent.check([{}], true)).problems.join("\n"), expected);
  }
});
