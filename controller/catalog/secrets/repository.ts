// The login with which the controller itself fetches a repository.

import { type GitLogin, gitLoginEnv } from "../../../engine/host/workspace/git/logins.ts";
import type { Context } from "../../base/context.ts";
import { invalid } from "../../base/errors.ts";
import { bindingsFor } from "./bindings.ts";
import { gitLogin } from "./deliver.ts";
import { useSecret } from "./registry.ts";
import { bindableSecret } from "./rights.ts";
import { domainOf } from "./scope.ts";

/** Git's variables for the secret that the caller names, or else for a `git` binding that fits. */
export async function repositoryLogin(
  context: Context,
  { id, repo, secret }: { id?: string; repo: string; secret?: string },
): Promise<Record<string, string>> {
  const logins: GitLogin[] = [];
  const add = async (url: string, secretId: string) =>
    logins.push(gitLogin(url, await useSecret(context, secretId, `used to fetch ${repo}`)));
  if (secret === undefined) {
    const bindings = await bindingsFor(context.db, {
      owner: context.caller.principal,
      playbook: id,
      domain: domainOf(repo),
    });
    for (const { projection_kind, projection, secret_id } of bindings) {
      const fits = projection_kind === "git" && repo.startsWith(projection.replace(/\.git$/, ""));
      if (fits) await add(projection, secret_id);
    }
  } else {
    if (!/^https?:\/\//.test(repo)) throw invalid("secret", "a login needs an http or https URL");
    // The caller chooses the server that is sent the value.
    await add(repo, (await bindableSecret(context, secret)).id);
  }
  return gitLoginEnv(logins, context.config.env);
}
