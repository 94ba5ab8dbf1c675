// Hands a notice to a webhook, or to a command of the user's.

import { UserError } from "../../dsl/errors.ts";
import { fetchWithRetry, jsonPost } from "../base/http/retry.ts";
import { describeExit, Processes } from "../base/process/mod.ts";
import { escapeSlack } from "../runtime/tasks/report/card.ts";
import type { Notice } from "../views/notice.ts";

const LIMIT_MS = 30_000;

/** Throws a UserError, which holds no more of a URL than its origin: the rest is a secret. */
export function deliver(target: string, notice: Notice): Promise<void> {
  return /^https?:\/\//i.test(target) ? post(target, notice) : run(target, notice);
}

async function post(url: string, notice: Notice): Promise<void> {
  // Chat services show `text`, and would take an agent's `<!channel>` for a mention.
  const text = escapeSlack(notice.text).replace(/@(?=\w)/g, "@\u200b");
  const init: RequestInit = { ...jsonPost({ ...notice, text }), redirect: "manual" };
  const options = { attempts: 3, timeoutMs: LIMIT_MS / 3, signal: AbortSignal.timeout(LIMIT_MS) };
  const response = await fetchWithRetry(() => new Request(url, init), options);
  await response.body?.cancel();
  if (!response.ok) throw new UserError(`${new URL(url).origin} answered ${response.status}`);
}

async function run(command: string, notice: Notice): Promise<void> {
  await using processes = new Processes({ env: Deno.env.toObject() });
  const exit = await processes.shell(command, {
    cwd: Deno.cwd(),
    env: { CRUCIBLE_EVENT: notice.event, CRUCIBLE_MESSAGE: notice.text },
    stdin: `${JSON.stringify(notice)}\n`,
    timeoutMs: LIMIT_MS,
  });
  if (exit.code !== 0) throw new UserError(`the command failed: ${describeExit(exit)}`);
}
