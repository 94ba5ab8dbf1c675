// The one GitHub client. Page with `github.paginate(github.rest.issues.listComments, {...})`.

import { setTimeout as sleep } from "node:timers/promises";
import { Octokit } from "@octokit/rest";
import { messageOf, UserError } from "../../../dsl/errors.ts";
import { retryAfterMs } from "../../base/http/retry.ts";
import { anySignal } from "../../base/signals.ts";
import { VERSION } from "../../base/version.ts";
import { githubApiUrl, githubToken, type TokenUse } from "../../base/github_token.ts";

export type GitHub = Octokit;

export interface GitHubOptions {
  use?: TokenUse;
  /** A rate limit that lifts later than this is an error. */
  maxWaitMs?: number;
  /** Told before each wait for a rate limit. */
  note?(message: string): void;
  signal?: AbortSignal;
}

/** A request that failed for good. `status` is 0 when GitHub could not be reached. */
export class GitHubError extends UserError {
  constructor(message: string, readonly status: number) {
    super(message);
  }
}

interface Answer {
  status: number;
  headers: { "content-type"?: string };
  data: unknown;
}

interface Failure {
  message: string;
  response?: { status: number; headers: Record<string, string | undefined> };
}

const ATTEMPTS = 4;
const REQUEST_TIMEOUT_MS = 60_000;
const KEPT_ANSWERS = 200;
const DEFAULT_PAGE = 30;

/** Waits out rate limits, and repeats a read, never a write, after a server or network error. */
export function openGitHub(env: Record<string, string>, options: GitHubOptions = {}): GitHub {
  const { use, maxWaitMs = 15 * 60_000, note, signal } = options;
  const auth = githubToken(env, use);
  const quiet = () => {};
  const github = new Octokit({
    auth,
    baseUrl: githubApiUrl(env),
    userAgent: `crucible/${VERSION}`,
    log: { debug: quiet, info: quiet, warn: quiet, error: quiet },
  });
  readConditionally(github);
  github.hook.wrap("request", async (send, request) => {
    for (let attempt = 1;; attempt++) {
      const timeout = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
      request.request = { ...request.request, signal: anySignal(signal, timeout) };
      try {
        return requireWhole(await send(request));
      } catch (error) {
        signal?.throwIfAborted();
        const failure = error as Failure;
        const status = failure.response?.status ?? 0;
        const limitMs = rateLimitWaitMs(failure);
        const transient = request.method === "GET" && (status === 0 || status >= 500);
        const waitMs = limitMs ?? (transient ? 250 * 2 ** attempt : Infinity);
        if (attempt === ATTEMPTS || waitMs > maxWaitMs) {
          const path = new URL(github.request.endpoint(request).url).pathname;
          const said = messageOf(error).replace(/ - https:\S+$/, "");
          const reason = `${status || "no answer"}: ${said}`;
          const advice = hint(status, limitMs, Boolean(auth));
          throw new GitHubError(`GitHub: ${request.method} ${path}: ${reason}${advice}`, status);
        }
        if (limitMs) note?.(`waiting ${Math.ceil(limitMs / 1000)}s for GitHub's rate limit`);
        await sleep(waitMs, undefined, { signal });
      }
    }
  });
  return github;
}

/** Repeats a read with its ETag: an answer of "not modified" costs nothing of the rate limit. */
function readConditionally(github: GitHub): void {
  type Kept = Awaited<ReturnType<GitHub["request"]>>;
  const kept = new Map<string, Kept>();
  github.hook.wrap("request", async (send, request) => {
    if (request.method !== "GET") return await send(request);
    const { url } = github.request.endpoint(request);
    const earlier = kept.get(url);
    if (earlier) request.headers["if-none-match"] = earlier.headers.etag;
    let answer: Kept;
    try {
      answer = await send(request);
    } catch (error) {
      if (!earlier || (error as Failure).response?.status !== 304) throw error;
      return structuredClone(earlier);
    }
    kept.delete(url);
    const { headers, data } = answer;
    const pageSize = Number(new URL(url).searchParams.get("per_page") ?? DEFAULT_PAGE);
    // A full last page keeps its ETag when a page after it appears.
    const mayGrow = data?.length === pageSize && !headers.link?.includes('rel="next"');
    const isJson = headers["content-type"]?.includes("json") && typeof data === "object";
    if (headers.etag && isJson && !mayGrow) kept.set(url, structuredClone(answer));
    if (kept.size > KEPT_ANSWERS) kept.delete(kept.keys().next().value!);
    return answer;
  });
}

/** Octokit hands on a sign-in page, or JSON that was cut short, as a string. */
function requireWhole<T extends Answer>(response: T): T {
  const { status, headers: { "content-type": type = "" }, data } = response;
  if (status > 201 || typeof data !== "string") return response;
  if (type.startsWith("application/json")) throw new Error("its JSON was cut short");
  if (!type.startsWith("text/html")) return response;
  throw new Error("a web page came instead of JSON; check GITHUB_API_URL and any proxy");
}

function rateLimitWaitMs({ response, message }: Failure): number | undefined {
  if (response?.status !== 403 && response?.status !== 429) return undefined;
  const { headers } = response;
  const asked = retryAfterMs(headers["retry-after"]);
  if (asked !== undefined) return asked;
  if (headers["x-ratelimit-remaining"] === "0") {
    return Math.max(1000, Number(headers["x-ratelimit-reset"]) * 1000 - Date.now());
  }
  return /secondary rate limit/i.test(message) ? 60_000 : undefined;
}

function hint(status: number, limitMs: number | undefined, hasToken: boolean): string {
  const hints = [
    limitMs && `the limit lifts in ${Math.ceil(limitMs / 60_000)} min`,
    !hasToken && [401, 403, 404, 429].includes(status) && "GITHUB_TOKEN is not set",
    hasToken && status === 401 && "the token is wrong or has expired",
  ].filter(Boolean);
  return hints.length > 0 ? ` (${hints.join("; ")})` : "";
}
