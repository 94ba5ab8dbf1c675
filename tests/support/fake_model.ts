// A scripted model on loopback that the real harnesses accept. It speaks Anthropic Messages, OpenAI
// Responses and Chat Completions. An answer reports 1000 fresh input, 200 cached and 50 output tokens.

import { meter } from "../../engine/host/agents/meter.ts";

/**
 * `script({prompt, prompts, results, tools})` gives the next step: `{shell}`, `{tool, args}` (matched
 * by the end of its name), `{text}` or `{status}`. `results` are the tool results since `prompt`.
 * A step's `input` replaces the 1000. `served` adds up the tokens of every answer, and `asides` has
 * the requests that offer no tool, such as for a title or a summary. With `toolless`, the script
 * answers those too; a step may then be `cutOff` by the token limit, or a whole `response`.
 */
export function fakeModel(script, { toolless = false } = {}) {
  const [requests, asides] = [[], []];
  const served = { input: 0, output: 0, cache_read: 0 };
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    const route = Object.keys(PROTOCOLS).find((end) => new URL(request.url).pathname.endsWith(end));
    if (!route || request.method !== "POST") return new Response(null, { status: 404 });
    const body = await request.json();
    const key = request.headers.get("x-api-key") ?? request.headers.get("authorization")?.slice(7);
    const tools = toolsOf(body);
    const seen = { ...historyOf(body), tools: tools.map(({ name }) => name), key, body };
    const scripted = toolless || tools.length > 0;
    (scripted ? requests : asides).push(seen);
    const step = scripted ? await script(seen) : { text: "A title" };
    if (step.response) return step.response;
    if (step.status) return refusal(step.status);
    const { input = 1000 } = step;
    served.input += input;
    served.output += 50;
    served.cache_read += 200;
    const events = PROTOCOLS[route](body, { ...step.text ? step : callOf(step, tools), input });
    if (!body.stream) return Response.json(WHOLE[route](events));
    const frame = (event) =>
      event.type
        ? `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`
        : `data: ${event === "[DONE]" ? event : JSON.stringify(event)}\n\n`;
    return new Response(events.map(frame).join(""), {
      headers: { "content-type": "text/event-stream" },
    });
  });
  const url = `http://127.0.0.1:${server.addr.port}`;
  return { url, requests, asides, served, [Symbol.asyncDispose]: () => server.shutdown() };
}

/** `model` behind Crucible's meter. `counted()` adds up what it saw, in the shape of `served`. */
export function meteredModel(model) {
  const calls = new Map();
  const pass = meter({ count: (call, usage) => calls.set(call, usage), refusal() {} });
  const send = ({ url, method, headers, body }) =>
    fetch(model.url + new URL(url).pathname, { method, headers, body });
  const server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    (request) => pass(request, send),
  );
  const sum = (kind) => calls.values().reduce((sum, usage) => sum + usage[kind], 0);
  return {
    url: `http://127.0.0.1:${server.addr.port}`,
    counted: () => Object.fromEntries(Object.keys(model.served).map((kind) => [kind, sum(kind)])),
    [Symbol.asyncDispose]: () => server.shutdown(),
  };
}

const id = (prefix) => `${prefix}_${crypto.randomUUID().slice(-12)}`;

function refusal(status) {
  const error = status === 401
    ? { type: "authentication_error", message: "invalid API key" }
    : { type: "overloaded_error", message: "Overloaded" };
  return Response.json({ type: "error", error }, { status });
}

function toolsOf({ tools = [], input }) {
  const flat = (list, namespace) =>
    list.flatMap((tool) =>
      tool.type === "namespace"
        ? flat(tool.tools, tool.name)
        : [{ name: tool.name ?? tool.function?.name ?? tool.type, namespace }]
    );
  return flat([...tools, ...(input ?? []).flatMap((item) => item.tools ?? [])]);
}

function historyOf({ messages, input }) {
  const textOf = (content) =>
    Array.isArray(content)
      ? content.map((part) => part.text ?? textOf(part.content)).join("\n")
      : content ?? "";
  const prompts = [];
  let results = [];
  for (const { role, type, content, output } of messages ?? input) {
    const blocks = Array.isArray(content) ? content : [];
    if (role === "tool" || type?.endsWith("call_output")) results.push(textOf(content ?? output));
    else if (blocks.some((block) => block.type === "tool_result")) results.push(textOf(content));
    else if (role === "user") {
      prompts.push(textOf(content));
      results = [];
    }
  }
  return { prompt: prompts.at(-1), prompts, results };
}

function callOf({ shell, tool, args = {} }, tools) {
  const pattern = shell ? /^(bash|exec_command|terminal)$/i : new RegExp(`${tool}$`);
  const found = tools.find(({ name }) => pattern.test(name));
  const values = !shell
    ? args
    : found?.name === "exec_command"
    ? { cmd: shell }
    : { command: shell };
  if (found) return { ...found, args: JSON.stringify(values) };
  // With a model that it knows, codex offers one tool, which runs JavaScript.
  const exec = tools.find(({ name }) => name === "exec");
  if (exec && shell) {
    return { ...exec, code: `text(await tools.exec_command(${JSON.stringify({ cmd: shell })}))` };
  }
  return { text: `No tool matches ${pattern}.` };
}

const PROTOCOLS = {
  "/messages"({ model }, { text, name, args, input, cutOff }) {
    const usage = { input_tokens: input, cache_read_input_tokens: 200, output_tokens: 1 };
    const message = {
      id: id("msg"),
      type: "message",
      role: "assistant",
      model,
      content: [],
      usage,
    };
    const [content_block, delta] = text
      ? [{ type: "text", text: "" }, { type: "text_delta", text }]
      : [
        { type: "tool_use", id: id("toolu"), name, input: {} },
        { type: "input_json_delta", partial_json: args },
      ];
    const stop_reason = cutOff ? "max_tokens" : text ? "end_turn" : "tool_use";
    return [
      { type: "message_start", message },
      { type: "content_block_start", index: 0, content_block },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: 50 } },
      { type: "message_stop" },
    ];
  },

  "/responses"({ model }, { text, name, namespace, args, code, input, cutOff }) {
    const call = { call_id: id("call"), name, namespace };
    const content = [{ type: "output_text", text, annotations: [] }];
    const item = {
      id: id("item"),
      status: "completed",
      ...text
        ? { type: "message", role: "assistant", content }
        : code
        ? { type: "custom_tool_call", ...call, input: code }
        : { type: "function_call", ...call, arguments: args },
    };
    const response = { id: id("resp"), object: "response", created_at: 1, model };
    const usage = {
      input_tokens: input + 200,
      input_tokens_details: { cached_tokens: 200 },
      output_tokens: 50,
      output_tokens_details: { reasoning_tokens: 0 },
      total_tokens: input + 250,
    };
    const status = cutOff ? "incomplete" : "completed";
    const incomplete_details = cutOff ? { reason: "max_output_tokens" } : undefined;
    const place = { item_id: item.id, output_index: 0, content_index: 0 };
    return [
      { type: "response.created", response },
      {
        type: "response.output_item.added",
        output_index: 0,
        item: { ...item, content: text && [] },
      },
      ...text ? [{ type: "response.output_text.delta", ...place, delta: text }] : [],
      { type: "response.output_item.done", output_index: 0, item },
      {
        type: `response.${status}`,
        response: { ...response, status, incomplete_details, output: [item], usage },
      },
    ];
  },

  "/chat/completions"({ model, stream, stream_options }, { text, name, args, input, cutOff }) {
    const chunk = { id: id("chatcmpl"), object: "chat.completion.chunk", created: 1, model };
    const call = {
      index: 0,
      id: id("call"),
      type: "function",
      function: { name, arguments: args },
    };
    const finish_reason = cutOff ? "length" : text ? "stop" : "tool_calls";
    const delta = { role: "assistant", ...text ? { content: text } : { tool_calls: [call] } };
    const usage = {
      prompt_tokens: input + 200,
      prompt_tokens_details: { cached_tokens: 200 },
      completion_tokens: 50,
      total_tokens: input + 250,
    };
    return [
      { ...chunk, choices: [{ index: 0, delta, finish_reason: null }] },
      { ...chunk, choices: [{ index: 0, delta: {}, finish_reason }] },
      ...stream && !stream_options?.include_usage ? [] : [{ ...chunk, choices: [], usage }],
      "[DONE]",
    ];
  },
};

/** The same answers, for a request that asks for no stream. */
const WHOLE = {
  "/messages"([{ message }, { content_block }, { delta }, , last]) {
    const said = delta.text ? { text: delta.text } : { input: JSON.parse(delta.partial_json) };
    const usage = { ...message.usage, ...last.usage };
    return { ...message, ...last.delta, content: [{ ...content_block, ...said }], usage };
  },
  "/responses": (events) => events.at(-1).response,
  "/chat/completions"([first, last, { usage }]) {
    const { finish_reason } = last.choices[0];
    const choices = [{ index: 0, message: first.choices[0].delta, finish_reason }];
    return { ...first, object: "chat.completion", choices, usage };
  },
};
