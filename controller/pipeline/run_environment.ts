import { githubToken } from "../../engine/github/token.ts";
import { GIT_LOGINS } from "../../engine/workspace/git/logins.ts";
import type { Controller } from "../context.ts";
import type { Run } from "../runs/types.ts";
import { cloneUrlOf, ownLogins } from "./turns/supplies.ts";

/** What an issue's run needs to clone and to publish, under names that its tasks do not inherit. */
export function issueEnvironment(
  { controller: { config: { env } }, run }: { controller: Controller; run: Run },
): Promise<Record<string, string>> {
  const { issue, repo, prRepo } = run.options;
  if (!issue) return Promise.resolve({});
  const token = githubToken(env, prRepo ? "publish" : "read");
  return Promise.resolve({
    CRUCIBLE_ITEM: issue,
    [GIT_LOGINS]: JSON.stringify(ownLogins(env, cloneUrlOf(env, repo!))),
    ...token && { AUTORESEARCH_PR_TOKEN: token },
    ...env.GITHUB_API_URL && { GITHUB_API_URL: env.GITHUB_API_URL },
  });
}
