// Which login is for a repository, and the one with which the controller itself fetches it.

import { gitLoginEnv } from "../../../engine/host/workspace/git/logins.ts";
import type { Context } from "../../base/context.ts";
import { invalid } from "../../base/errors.ts";
import { gitLogin } from "./deliver.ts";
import { useSecret } from "./registry.ts";
import { bindableSecret, bindingsFor, type Grounds } from "./rights.ts";
import { repoDomain } from "./scope.ts";
import type { Env } from "../../../engine/base/env.ts";
import type { WorkScope } from "./types.ts";

/** Git's variables for the secret that the caller names, or else for a `git` binding that fits. */
export async function repositoryLogin(
  context: Context,
  { id, repo, secret }: { id?: string; repo: string; secret?: string },
  { env, unapproved }: { env: Env; unapproved: boolean },
): Promise<Record<string, string>> {
  if (secret !== undefined && !/^https?:\/\//.test(repo)) {
    throw invalid("secret", "a login needs an http or https URL");
  }
  const scope = { owner: context.caller.principal, playbook: id, domain: repoDomain(repo) };
  const secretId = secret === undefined
    ? (await boundLogin(context, { ...scope, unapproved }, repo))?.secret_id
    // The caller chooses the server that is sent the value.
    : (await bindableSecret(context, secret)).id;
  const login = secretId && await useSecret(context, secretId, `used to fetch ${repo}`);
  // Git would miss a binding that spells the repository in another case.
  return gitLoginEnv(login ? [gitLogin(repo, login)] : [], env);
}

/** The `git` binding that serves this work for the repository at `url`. */
export async function boundLogin(
  grounds: Grounds,
  scope: WorkScope,
  url: string,
): Promise<{ url: string; secret_id: string } | undefined> {
  const logins = (await bindingsFor(grounds, scope))
    .filter(({ projection_kind, rests_on }) => projection_kind === "git" && rests_on)
    .map(({ projection, secret_id }) => ({ url: projection, secret_id }));
  return bestFit(logins, url);
}

/** As Git chooses, but in any case: the longest that is the repository, or a folder above it. */
export function bestFit<T extends { url: string }>(logins: T[], url: string): T | undefined {
  const folder = (url: string) => url.toLowerCase().replace(/(\.git)?\/*$/, "/");
  return logins.filter((it) => folder(url).startsWith(folder(it.url)))
    .sort((a, b) => a.url.length - b.url.length).at(-1);
}
