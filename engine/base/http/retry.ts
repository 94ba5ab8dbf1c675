import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, UserError } from "../../../dsl/errors.ts";
import { anySignal } from "../signals.ts";

export interface RetryOptions {
  attempts?: number;
  /** How long to wait for a response's headers. Its body may take any time. */
  timeoutMs?: number;
  /** Other statuses with which this service asks for another try. */
  alsoAfter?: number[];
  signal?: AbortSignal;
}

const FIRST_PAUSE_MS = 200;
const LONGEST_PAUSE_MS = 30_000;

/**
 * Sends a request that is safe to repeat, again after a network error, a 429 or a 5xx. Returns the
 * last response whatever its status, and throws only if there was none.
 */
export async function fetchWithRetry(
  makeRequest: () => Request | Promise<Request>,
  { attempts = 4, timeoutMs = 60_000, alsoAfter = [], signal }: RetryOptions = {},
): Promise<Response> {
  for (let attempt = 1;; attempt++) {
    const request = await makeRequest();
    let pauseMs = FIRST_PAUSE_MS * 2 ** (attempt - 1);
    try {
      const response = await fetchHeaders(request, timeoutMs, signal);
      const { status } = response;
      const mayPass = status >= 500 || status === 429 || alsoAfter.includes(status);
      if (attempt === attempts || !mayPass) return response;
      await response.body?.cancel();
      pauseMs = retryAfterMs(response.headers.get("retry-after")) || pauseMs;
    } catch (error) {
      signal?.throwIfAborted();
      if (attempt === attempts) {
        throw new UserError(`cannot reach ${new URL(request.url).origin}: ${rootCause(error)}`);
      }
    }
    await sleep(Math.min(pauseMs, LONGEST_PAUSE_MS), undefined, { signal });
  }
}

/** The wait that a `Retry-After` header asks for, in seconds or by a date. Nothing if it is neither. */
export function retryAfterMs(header?: string | null): number | undefined {
  const text = header?.trim() ?? "";
  if (/^\d+(\.\d+)?$/.test(text)) return Number(text) * 1000;
  // Date.parse would also take "-5" for a date.
  const date = /^[a-z]{3}/i.test(text) && Date.parse(text);
  return date ? Math.max(0, date - Date.now()) : undefined;
}

async function fetchHeaders(
  request: Request,
  timeoutMs: number,
  signal?: AbortSignal,
): Promise<Response> {
  const late = new AbortController();
  const timer = setTimeout(() => late.abort(`no answer in ${timeoutMs / 1000}s`), timeoutMs);
  try {
    return await fetch(request, { signal: anySignal(signal, late.signal) });
  } finally {
    clearTimeout(timer);
  }
}

/** `fetch` wraps the reason in layers that repeat the URL, whose query may be private. */
export function rootCause(error: unknown): string {
  if (error instanceof Error && error.cause) return rootCause(error.cause);
  return messageOf(error).replace(/^error sending request.*? for (url \()?\S+:? /, "");
}

export function jsonPost(body: unknown, headers?: Record<string, string>): RequestInit {
  return {
    method: "POST",
    headers: { "content-type": "application/json", ...headers },
    body: JSON.stringify(body),
  };
}

/** A response's body, unless that has more than `limit` bytes. */
export async function bodyUpTo({ body }: Response, limit: number): Promise<Blob | undefined> {
  const chunks = [];
  for await (const chunk of body ?? []) {
    if ((limit -= chunk.length) < 0) return;
    chunks.push(chunk);
  }
  return new Blob(chunks);
}
