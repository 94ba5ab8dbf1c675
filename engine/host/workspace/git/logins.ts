// Logins to private repositories, which a controller hands to the engine alone.

import { messageOf, UserError } from "../../../../dsl/errors.ts";
import { type Env, gitConfigEnv } from "../../../base/env.ts";

export const GIT_LOGINS = "CRUCIBLE_GIT_LOGINS";

export interface GitLogin {
  /** A repository's URL, or a folder of repositories. */
  url: string;
  /** `TOKEN`, or `USER:TOKEN`. */
  login: string;
}

export function gitLogins(env: Env): GitLogin[] {
  try {
    return [...JSON.parse(env[GIT_LOGINS] || "[]")];
  } catch (error) {
    throw new UserError(`${GIT_LOGINS} is not a JSON list: ${messageOf(error).split(",")[0]}`);
  }
}

export function loginToken({ login }: GitLogin): string {
  return login.slice(login.indexOf(":") + 1);
}

/**
 * Variables to add to `env` that answer Git's prompts for these URLs and no others, even after a
 * redirect. Nothing reaches argv or a remote, and no other credential helper is told the login.
 */
export function gitLoginEnv(logins: GitLogin[], env: Env): Env {
  const added: Env = {};
  const settings: [string, string][] = [];
  // The last helper that matches is the one that is asked.
  for (const [index, it] of logins.toSorted((a, b) => a.url.length - b.url.length).entries()) {
    const variable = `CRUCIBLE_GIT_LOGIN_${index}`;
    const user = /^([^:]+):/.exec(it.login)?.[1] ?? "x-access-token";
    added[variable] = `username=${user}\npassword=${loginToken(it)}`;
    const bare = it.url.replace(/(\.git)?\/*$/, "");
    for (const url of it.url.endsWith("/") ? [it.url] : [bare, `${bare}.git`]) {
      // The empty value drops the helpers that were set before.
      settings.push([`credential.${url}.helper`, ""]);
      settings.push([`credential.${url}.helper`, `!f() { printf '%s\\n' "$${variable}"; }; f`]);
    }
  }
  return { ...added, ...gitConfigEnv(env, settings) };
}
