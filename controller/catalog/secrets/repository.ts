// The login with which the controller itself fetches a repository.

import { type GitLogin, gitLoginEnv } from "../../../engine/host/workspace/git/logins.ts";
import type { Context } from "../../base/context.ts";
import { invalid } from "../../base/errors.ts";
import { gitLogin } from "./deliver.ts";
import { useSecret } from "./registry.ts";
import { bindableSecret, bindingsFor } from "./rights.ts";
import { repoDomain } from "./scope.ts";
import type { Env } from "../../../engine/base/env.ts";

/** Git's variables for the secret that the caller names, or else for a `git` binding that fits. */
export async function repositoryLogin(
  context: Context,
  { id, repo, secret }: { id?: string; repo: string; secret?: string },
  { env, unapproved }: { env: Env; unapproved: boolean },
): Promise<Record<string, string>> {
  const logins: GitLogin[] = [];
  const add = async (url: string, secretId: string) =>
    logins.push(gitLogin(url, await useSecret(context, secretId, `used to fetch ${repo}`)));
  if (secret === undefined) {
    const scope = { owner: context.caller.principal, playbook: id, domain: repoDomain(repo) };
    for (const binding of await bindingsFor(context, { ...scope, unapproved })) {
      const { projection_kind, projection, secret_id, rests_on } = binding;
      const fits = projection_kind === "git" && repo.startsWith(projection.replace(/\.git$/, ""));
      if (fits && rests_on) await add(projection, secret_id);
    }
  } else {
    if (!/^https?:\/\//.test(repo)) throw invalid("secret", "a login needs an http or https URL");
    // The caller chooses the server that is sent the value.
    await add(repo, (await bindableSecret(context, secret)).id);
  }
  return gitLoginEnv(logins, env);
}
