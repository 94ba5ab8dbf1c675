// One model call, through pi-ai's client for the endpoint's protocol.

import type { Api, AssistantMessage, Message, Model, ProviderStreams } from "@earendil-works/pi-ai";
import { normalizeContext } from "@earendil-works/pi-ai/utils/transcript";
import type { Effort } from "../../../../dsl/plan/types.ts";
import { retryAfterMs, rootCause } from "../../../base/http/retry.ts";
import { providerAt } from "../../../base/inference/providers.ts";
import { VERSION } from "../../../base/version.ts";
import { classify, type Failure } from "../failure.ts";
import type { Usage } from "../pricing.ts";
import type { Endpoint } from "./endpoint.ts";

export interface Said {
  role: "user" | "assistant";
  text: string;
}

export interface Question {
  system: string;
  messages: Said[];
  effort: Effort;
  /** The most output that the budget has room for, in tokens. */
  affordable: number;
  onRetry(attempt: number, message: string): void;
  signal: AbortSignal;
}

export interface Answer {
  text: string;
  thinking: string;
  /** The token limit ended it. */
  cutOff: boolean;
  /** Absent if the server never began to answer. */
  usage?: Usage;
  failure?: Failure;
}

const CLIENTS = {
  messages: ["anthropic-messages", () => import("@earendil-works/pi-ai/api/anthropic-messages")],
  responses: ["openai-responses", () => import("@earendil-works/pi-ai/api/openai-responses")],
  chat_completions: [
    "openai-completions",
    () => import("@earendil-works/pi-ai/api/openai-completions"),
  ],
} as const;

const NO_COST = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
const RETRIES = 4;
/** A model on a CPU can take minutes to read a prompt. */
const SILENCE_MS = 15 * 60_000;
const USUAL_MAX_TOKENS = 32_000;
/** Anthropic's protocol must be given a limit, and a model that is not listed may have a low one. */
const UNLISTED_MAX_TOKENS = 8192;
/** Fewer than most text has, so that an estimate errs on the dear side. */
const CHARS_PER_TOKEN = 3;

export function tokensIn(...texts: string[]): number {
  return Math.ceil(texts.reduce((sum, text) => sum + text.length, 0) / CHARS_PER_TOKEN);
}

export async function ask(endpoint: Endpoint, question: Question): Promise<Answer> {
  const client = await CLIENTS[endpoint.protocol][1]() as unknown as ProviderStreams;
  const model = modelAt(endpoint);
  const silent = new AbortController();
  let timer: ReturnType<typeof setTimeout> | undefined;
  const heard = () => {
    clearTimeout(timer);
    timer = setTimeout(() => silent.abort(), SILENCE_MS);
  };
  const wire = watchedFetch(question.onRetry);
  const messages = question.messages.map((said) => toMessage(said, model));
  const limit = endpoint.maxTokens ?? model.maxTokens;
  // Without a limit, a server gives what its context has room for, which only it knows.
  const maxTokens = question.affordable < (limit || UNLISTED_MAX_TOKENS)
    ? question.affordable
    : limit;
  heard();
  const stream = client.streamSimple(
    model,
    normalizeContext({ systemPrompt: question.system, messages }),
    {
      apiKey: endpoint.key,
      reasoning: model.reasoning ? question.effort : undefined,
      // A model that reasons refuses one.
      temperature: model.reasoning ? undefined : endpoint.temperature,
      onPayload: (body) => withLimit(body as Record<string, unknown>, maxTokens),
      maxTokens: maxTokens || undefined,
      maxRetries: RETRIES,
      timeoutMs: SILENCE_MS,
      // Anthropic charges more to cache a prompt, and the end of ours is new each time.
      cacheRetention: endpoint.protocol === "messages" ? "none" : undefined,
      identity: { userAgent: { custom: `crucible/${VERSION}` } },
      fetch: wire.fetch,
      signal: AbortSignal.any([question.signal, silent.signal]),
    },
  );
  for await (const _ of stream) heard();
  clearTimeout(timer);
  const reply = await stream.result();
  const text = reply.content.map((part) => part.type === "text" ? part.text : "").join("");
  const thinking = reply.content.map((part) => part.type === "thinking" ? part.thinking : "")
    .join("");
  const asked = [question.system, ...question.messages.map(({ text }) => text)];
  const problem = silent.signal.aborted ? "the server went silent, and timed out" : undefined;
  return {
    text,
    thinking,
    cutOff: reply.stopReason === "length",
    usage: wire.last?.ok
      ? billedUsage(reply, tokensIn(...asked), tokensIn(text, thinking))
      : undefined,
    failure: reply.stopReason === "error" || reply.stopReason === "aborted"
      ? callFailure(endpoint, wire.last, problem ?? wire.error ?? reply.errorMessage ?? "")
      : undefined,
  };
}

function modelAt({ id, protocol, url, listed }: Endpoint): Model<Api> {
  const [api] = CLIENTS[protocol];
  const provider = providerAt(url) ?? "crucible";
  const common = { id, api, provider, baseUrl: url, cost: NO_COST, contextWindow: 0 };
  const maxTokens = listed
    ? Math.min(listed.maxTokens, USUAL_MAX_TOKENS)
    : protocol === "messages"
    ? UNLISTED_MAX_TOKENS
    : 0;
  if (listed?.api === api) return { ...listed, ...common, maxTokens };
  // The plainest request, which every server that has the protocol takes.
  const compat = api === "openai-completions"
    ? { supportsStore: false, ...provider !== "openai" && { maxTokensField: "max_tokens" } }
    : undefined;
  const reasoning = listed?.provider === "openai" && listed.reasoning;
  return { ...common, name: id, input: ["text"], reasoning, maxTokens, compat } as Model<Api>;
}

/** The client turns "no limit" into a limit of one token. */
function withLimit(body: Record<string, unknown>, maxTokens: number): unknown {
  if (maxTokens > 0) return body;
  const limits = ["max_tokens", "max_completion_tokens", "max_output_tokens"];
  return Object.fromEntries(Object.entries(body).filter(([name]) => !limits.includes(name)));
}

function toMessage({ role, text }: Said, { api, provider, id }: Model<Api>): Message {
  if (role === "user") return { role, content: text, timestamp: 0 };
  const usage = { ...NO_COST, totalTokens: 0, cost: { ...NO_COST, total: 0 } };
  const content = [{ type: "text" as const, text }];
  return { role, content, api, provider, model: id, usage, stopReason: "stop", timestamp: 0 };
}

/** The client's errors leave out the status, the headers and the cause. */
function watchedFetch(onRetry: Question["onRetry"]) {
  let attempts = 0;
  const wire: { fetch: typeof fetch; last?: Response; error?: string } = {
    async fetch(input, init) {
      if (attempts++ > 0) onRetry(attempts - 1, wire.error ?? `status ${wire.last?.status}`);
      wire.last = wire.error = undefined;
      try {
        // A redirect would take Anthropic's key header to another host.
        return wire.last = await fetch(input, { ...init, redirect: "manual" });
      } catch (error) {
        wire.error = `connection failed: ${rootCause(error)}`;
        throw error;
      }
    },
  };
  return wire;
}

/** A call that was cut short, or whose server does not count, is still paid for. */
function billedUsage(
  { usage, stopReason }: AssistantMessage,
  input: number,
  output: number,
): Usage {
  const isWhole = stopReason !== "error" && stopReason !== "aborted" && usage.output > 0;
  return {
    input: usage.input + usage.cacheRead + usage.cacheWrite > 0 ? usage.input : input,
    output: isWhole ? usage.output : Math.max(usage.output, output),
    cache_read: usage.cacheRead,
    cache_write: usage.cacheWrite,
    usd: usage.cost.totalFromProvider ? usage.cost.total : undefined,
    oneCall: true,
  };
}

function callFailure({ url }: Endpoint, response: Response | undefined, said: string): Failure {
  const { status = 0, ok = false, headers } = response ?? {};
  const named = ok || !status || said.includes(String(status)) ? "" : `${status} `;
  const message = `${new URL(url).origin}: ${named}${said}`;
  if (status >= 300 && status < 500 && ![408, 409, 429].includes(status)) {
    return { ending: "fatal", message };
  }
  const waitMs = retryAfterMs(headers?.get("retry-after"));
  if (waitMs && !ok) return { ending: "transport", message, retryAt: Date.now() + waitMs };
  if (ok && /content.filter|refus|sensitive/i.test(said)) return { ending: "error", message };
  return { ...classify(said, "transport"), message };
}
