// One JSON POST on behalf of a job. The executor does the retrying.

import type { Job, Outcome } from "../executor/mod.ts";
import { bodyUpTo, jsonPost, retryAfterMs, rootCause } from "../../base/http/retry.ts";
import { clip } from "../../base/text/format.ts";
import { aborted, failed, timedOut, timeLeft } from "./outcomes.ts";

const MAX_REPLY_BYTES = 4 << 20;
const MAX_RETRY_AFTER_MS = 300_000;

export interface Post {
  url: string;
  body: unknown;
  headers?: Record<string, string>;
  /** Names the other end in notes. The URL may itself be a secret. */
  service: string;
  timeoutMs: number;
  /** What a note may repeat of an error's reply. By default its start. */
  quote?: (reply: string) => string;
}

/** The body of a 2xx reply, or the outcome that anything else gives the attempt. */
export async function postJson(post: Post, job: Job): Promise<string | Outcome> {
  const { url, service, timeoutMs, quote = (reply) => clip(reply, 500) } = post;
  const left = timeLeft(job) ?? Infinity;
  const timeout = AbortSignal.timeout(Math.min(timeoutMs, left));
  const transport = (note: string): Outcome => ({
    status: "transport",
    transport: "provider",
    note,
  });
  try {
    const response = await fetch(url, {
      ...jsonPost(post.body, post.headers),
      redirect: "manual",
      signal: AbortSignal.any([job.signal, timeout]),
    });
    const text = await (await bodyUpTo(response, MAX_REPLY_BYTES))?.text();
    if (text === undefined) return failed(`${service} sent a reply of over 4 MiB`);
    if (response.ok) return text;
    const note = `${service} answered ${response.status}: ${quote(text.trim())}`;
    if (response.status !== 429 && response.status < 500) return failed(note);
    const asked = retryAfterMs(response.headers.get("retry-after")) ?? 0;
    return { ...transport(note), retryAfterMs: Math.min(asked, MAX_RETRY_AFTER_MS) };
  } catch (error) {
    if (job.signal.aborted) return aborted();
    if (!timeout.aborted) return transport(`cannot reach ${service}: ${rootCause(error)}`);
    return left <= timeoutMs
      ? timedOut(job)
      : transport(`${service} gave no answer in ${timeoutMs / 1000}s`);
  }
}
