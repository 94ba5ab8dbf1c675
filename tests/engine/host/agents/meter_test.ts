import assert from "node:assert/strict";
import claude from "../../../../engine/host/agents/harnesses/claude.ts";
import { meter } from "../../../../engine/host/agents/meter.ts";
import { Prices } from "../../../../engine/host/agents/pricing.ts";
import { Transcript } from "../../../../engine/host/agents/transcript.ts";
import { claudeResult } from "../../../support/fake_harness.ts";
import { fakeModel } from "../../../support/fake_model.ts";

const ROUTES = ["messages", "responses", "chat/completions"];
const MODEL = "claude-sonnet-4-6";
/** One answer of the scripted model, at that model's list price. */
const CALL_USD = 0.00381;
const prices = await Prices.load({ manifest: { agent: { prices: {} } }, inference: {} });

/** A turn's transcript, and `call`, which makes a request through its meter. */
function meteredTurn(url, { budgetUsd, send = fetch } = {}) {
  const spends = [];
  const transcript = new Transcript(claude, {
    prices,
    budgetUsd,
    stopIfOverBudget: () => spends.reduce((a, b) => a + b, 0) > budgetUsd,
    signal: new AbortController().signal,
    onEvent() {},
    onSpend: (usd) => spends.push(usd),
  });
  const pass = meter(transcript);
  async function call(route, fields, init) {
    const body = JSON.stringify({ model: MODEL, messages: [], ...fields });
    const request = new Request(`${url}/v1/${route}`, { method: "POST", body, ...init });
    const response = await pass(request, send);
    return { status: response.status, text: await response.text() };
  }
  return { transcript, spends, call };
}

/** A server's answer, a few bytes at a time. */
function trickle(text) {
  const bytes = new TextEncoder().encode(text);
  return () => new Response(ReadableStream.from([...bytes].map((byte) => Uint8Array.of(byte))));
}

const frames = (...events) => events.map((it) => `data: ${JSON.stringify(it)}\r\n\r\n`).join("");

Deno.test("M: the meter counts a call of each protocol, streamed or whole", async () => {
  await using model = fakeModel();
  for (const route of ROUTES) {
    for (const stream of [true, false]) {
      const { call, spends, transcript } = meteredTurn(model.url);
      const { text } = await call(route, { stream });
      assert.match(text, /A title/);
      assert.equal(spends.reduce((a, b) => a + b).toFixed(5), String(CALL_USD), route);
      assert.equal(transcript.costUnknown, false);
    }
  }
});

Deno.test("a stream gets the chunk with the usage only if its client asked for it", async () => {
  await using model = fakeModel();
  const { call } = meteredTurn(model.url);
  assert.doesNotMatch((await call("chat/completions", { stream: true })).text, /usage/);
  const asking = { stream: true, stream_options: { include_usage: true } };
  assert.match((await call("chat/completions", asking)).text, /usage/);
});

Deno.test("M: past the ceiling the meter refuses a call, and the turn counts as stopped", async () => {
  await using model = fakeModel();
  const { call, transcript } = meteredTurn(model.url, { budgetUsd: 0.005 });
  const statuses = [];
  for (const route of ROUTES) statuses.push((await call(route)).status);
  assert.deepEqual([statuses, model.asides.length], [[200, 200, 402], 2]);
  transcript.read(JSON.stringify(claudeResult({ is_error: true, result: "402" })), "stdout");
  assert.equal(transcript.end({ ending: "exited", code: 1, stderr: "" }).ending, "aborted");
});

Deno.test("M: the meter replaces a harness's account, unless that one is the larger", async () => {
  await using model = fakeModel();
  for (const [inputTokens, expected] of [[10, [CALL_USD]], [9000, [CALL_USD, 1 - CALL_USD]]]) {
    const { call, spends, transcript } = meteredTurn(model.url);
    await call("messages");
    const model_usage_since_last_result = { [MODEL]: { inputTokens, costUSD: 1 } };
    transcript.read(JSON.stringify(claudeResult({ model_usage_since_last_result })), "stdout");
    assert.deepEqual(spends, expected);
  }
});

Deno.test("M: a stream passes unchanged however it is split, and hour-long cache writes cost more", async () => {
  const usage = {
    cache_creation_input_tokens: 3000,
    cache_creation: { ephemeral_1h_input_tokens: 1000 },
  };
  const text = frames(
    { message: { usage } },
    { delta: { text: 'é "usage" 🦓' } },
    { usage: { output_tokens: 100 } },
  );
  const { call, spends } = meteredTurn("http://127.0.0.1", { send: trickle(text) });
  assert.equal((await call("messages", { stream: true })).text, text);
  // 2000 at $3.75 and 1000 at $6, then 100 at $15, per million.
  assert.deepEqual(spends, [0.0135, 0.0015]);
});

Deno.test("M: an answer without usage is an unknown cost; a refusal or another route is none", async () => {
  const cases = [
    ["responses", trickle(frames({ response: { usage: null } })), 200, true],
    ["responses", () => new Response("busy", { status: 529 }), 529, false],
    ["messages/count_tokens", () => Response.json({ usage: { input_tokens: 5 } }), 200, false],
  ];
  for (const [route, send, status, unknown] of cases) {
    const { call, spends, transcript } = meteredTurn("http://127.0.0.1", { send });
    assert.deepEqual([(await call(route)).status, spends], [status, []]);
    assert.equal(transcript.costUnknown, unknown);
  }
  const { call } = meteredTurn("http://127.0.0.1", { send: assert.fail });
  assert.equal((await call("responses", {}, { headers: { upgrade: "websocket" } })).status, 426);
});

Deno.test("M: what the meter cannot price is refused under a ceiling, and otherwise an unknown cost", async () => {
  for (const route of ["embeddings", "messages/batches", "images/generations", "completions"]) {
    const capped = meteredTurn("http://127.0.0.1", { budgetUsd: 5, send: assert.fail });
    const { status, text } = await capped.call(route);
    assert.equal(status, 402);
    assert.ok(text.includes(`/v1/${route}, whose cost the ceiling cannot count`), text);
    assert.deepEqual([capped.transcript.refusal(), capped.transcript.costUnknown], [
      undefined,
      false,
    ]);

    const free = meteredTurn("http://127.0.0.1", { send: () => new Response("bought") });
    assert.deepEqual(await free.call(route), { status: 200, text: "bought" });
    assert.equal(free.transcript.costUnknown, true);
  }
});

Deno.test("an older Claude model has its list price, under each of its names", () => {
  const rates = (model) => [prices.listed(model)?.input, prices.listed(model)?.output];
  for (const suffix of ["", "-20250929", "@20250929"]) {
    assert.deepEqual(rates(`claude-sonnet-4-5${suffix}`), [3, 15]);
  }
  assert.deepEqual(rates("anthropic/claude-opus-4-1"), [15, 75]);
  assert.equal(prices.listed("claude-sonnet-4-4"), undefined);
});
