// How the pipeline reaches GitHub, and an issue's turns and runs its repository.

import type { Env } from "../../../engine/base/env.ts";
import { githubCloneUrl, githubToken, type TokenUse } from "../../../engine/base/github_token.ts";
import { GIT_LOGINS, gitLogins } from "../../../engine/host/workspace/git/logins.ts";
import type { GitHub } from "../../../engine/remote/github/client.ts";
import type { Controller } from "../../base/context.ts";
import { bestFit } from "../../catalog/secrets/repository.ts";
import type { Dispatch } from "../../dispatch/reconciler/environment.ts";
import { findIssue } from "../issues.ts";

/** A longer rate limit fails the step, which is tried again later. */
const MAX_WAIT_MS = 5000;

/** By controller and use. A client remembers what it has read, which makes the next poll free. */
const clients = new WeakMap<AbortSignal, Map<TokenUse | undefined, GitHub>>();

/** Loaded late, so that a controller without the pipeline never pays for it. */
export async function connectGitHub(
  { config, signal }: Controller,
  use?: TokenUse,
): Promise<GitHub> {
  const { openGitHub } = await import("../../../engine/remote/github/client.ts");
  return clients.getOrInsert(signal, new Map()).getOrInsertComputed(
    use,
    () => openGitHub(config.env, { use, signal, maxWaitMs: MAX_WAIT_MS }),
  );
}

/** What an issue's run needs to clone and to publish, under names that its tasks do not inherit. */
export async function issueEnvironment(
  { controller: { db, config: { env } }, run, env: supplied }: Dispatch,
): Promise<Env> {
  const { issue, repo, prRepo } = run.options;
  if (!issue) return {};
  const url = githubCloneUrl(env, repo!);
  const bound = gitLogins(supplied);
  // Git would miss a binding that spells the repository in another case.
  const login = bestFit(bound, url)?.login ?? githubToken(env);
  const token = prRepo && githubToken(env, "publish");
  return {
    CRUCIBLE_ITEM: issue,
    CRUCIBLE_PR_BASE: (await findIssue(db, issue)).git_ref ?? "HEAD",
    [GIT_LOGINS]: JSON.stringify(login ? [...bound, { url, login }] : bound),
    ...token && { AUTORESEARCH_PR_TOKEN: token },
    ...env.GITHUB_API_URL && { GITHUB_API_URL: env.GITHUB_API_URL },
  };
}
