// Counts a turn's model calls as they pass, whoever in the turn makes them, so that the budget need
// not rest on a harness's account of itself. A call is counted before the harness sees its end.

import { isObject, type Json, tryParseJson } from "../../../dsl/json.ts";
import { amountAt, at, listAt, textAt } from "../../../dsl/json_paths.ts";
import type { Usage } from "./pricing.ts";

/** Goes round `send`, which takes a request to its server. What is no model call is left as it is. */
export type Meter = (
  request: Request,
  send: (request: Request) => Promise<Response>,
) => Promise<Response>;

export interface Books {
  /** A call's usage so far, or undefined once it is being answered and has given none yet. */
  count(call: symbol, usage: Usage | undefined): void;
  /** Why a call may not be made. `uncountable` is its route, if its cost will stay unknown. */
  refusal(uncountable?: string): string | undefined;
}

const MODEL_CALL = /\/(messages|responses|responses\/compact|chat\/completions)\/?$/;
/** What else the same keys can buy. These are billed later, or by prices that no catalogue has. */
const OTHER_PURCHASE =
  /\/(batches|complete|completions|embeddings|(audio|images|videos|realtime|fine_tuning|evals|threads)(\/.*)?)\/?$/;

export function meter(books: Books): Meter {
  return async (request, send) => {
    const { pathname } = new URL(request.url);
    const route = MODEL_CALL.exec(pathname)?.[1];
    // A WebSocket cannot be read here, and codex answers this status by using HTTP.
    if (route && request.headers.has("upgrade")) return new Response(null, { status: 426 });
    if (request.method !== "POST" || !(route || OTHER_PURCHASE.test(pathname))) {
      return send(request);
    }
    const bytes = await request.bytes();
    const message = books.refusal(route ? undefined : pathname);
    if (message) {
      const error = { type: "billing_error", message };
      return Response.json({ type: "error", error }, { status: 402 });
    }

    const asked = tryParseJson(new TextDecoder().decode(bytes));
    const amended = route === "chat/completions" ? askingForUsage(asked) : undefined;
    const headers = withoutLength(request.headers);
    headers.set("accept-encoding", "identity");
    const { url, method } = request;
    const response = await send(
      new Request(url, { method, headers, body: amended ?? bytes }),
    );
    if (!response.ok || !response.body) return response;

    const call = Symbol();
    let usage: Usage | undefined;
    const read = (event: Json | undefined) => {
      const answer = at(event, "response") ?? at(event, "message") ?? event;
      const reported = at(answer, "usage");
      if (!isObject(reported)) return;
      const model = usage?.model ?? textAt(asked, "model") ?? textAt(answer, "model");
      const tokens = route === "messages" ? anthropicUsage(reported, usage) : openAiUsage(reported);
      books.count(call, usage = { ...tokens, model, oneCall: true });
    };
    books.count(call, undefined);
    if (!route) return response;
    const init = { status: response.status, headers: withoutLength(response.headers) };
    if (response.headers.get("content-type")?.includes("json")) {
      const text = await response.text();
      read(tryParseJson(text));
      return new Response(text, init);
    }
    const stream = keepLines(response.body, (line) => {
      if (!line.startsWith("data:") || !line.includes('"usage"')) return true;
      const event = tryParseJson(line.slice("data:".length));
      read(event);
      // A client that did not ask for the chunk with the usage may not expect one without choices.
      return !amended || listAt(event, "choices").length > 0;
    });
    return new Response(stream, init);
  };
}

/** A Chat Completions stream has no usage unless it is asked for. Undefined if the body will do. */
function askingForUsage(body: Json | undefined): string | undefined {
  if (!isObject(body) || !body.stream || at(body, "stream_options.include_usage")) return undefined;
  const options = isObject(body.stream_options) ? body.stream_options : {};
  return JSON.stringify({ ...body, stream_options: { ...options, include_usage: true } });
}

/** The counts are running totals, and a later event leaves out those that have not changed. */
function anthropicUsage(usage: Json, before: Usage = {}): Usage {
  const count = (name: string) => amountAt(usage, `${name}_tokens`);
  return {
    input: count("input") ?? before.input,
    output: count("output") ?? before.output,
    cache_read: count("cache_read_input") ?? before.cache_read,
    cache_write: count("cache_creation_input") ?? before.cache_write,
    hourWrites: count("cache_creation.ephemeral_1h_input") ?? before.hourWrites,
  };
}

/** Responses and Chat Completions differ only in names. Both count cached tokens as input too. */
function openAiUsage(usage: Json): Usage {
  const prompt = (suffix: string) =>
    amountAt(usage, `input_tokens${suffix}`) ?? amountAt(usage, `prompt_tokens${suffix}`) ?? 0;
  const cache_read = prompt("_details.cached_tokens");
  const cache_write = prompt("_details.cache_write_tokens");
  return {
    input: Math.max(0, prompt("") - cache_read - cache_write),
    output: amountAt(usage, "output_tokens") ?? amountAt(usage, "completion_tokens"),
    cache_read,
    cache_write,
  };
}

function withoutLength(headers: Headers): Headers {
  const copy = new Headers(headers);
  copy.delete("content-length");
  return copy;
}

/** Passes each line on as soon as it is whole, if `keep` says so. */
function keepLines(
  body: NonNullable<Response["body"]>,
  keep: (line: string) => boolean,
): ReadableStream<Uint8Array> {
  let rest = "";
  const filter = new TransformStream<string, string>({
    transform(text, out) {
      const lines = (rest + text).split("\n");
      rest = lines.pop()!;
      out.enqueue(lines.filter(keep).map((line) => `${line}\n`).join(""));
    },
    flush(out) {
      if (keep(rest)) out.enqueue(rest);
    },
  });
  return body.pipeThrough(new TextDecoderStream()).pipeThrough(filter)
    .pipeThrough(new TextEncoderStream());
}
