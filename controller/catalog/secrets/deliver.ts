// What a run or a turn is given of the registry each time it starts.

import { UserError } from "../../../dsl/errors.ts";
import {
  BOUND_SECRETS,
  type BoundSecret,
  secretSource,
} from "../../../engine/host/agents/bound_secrets.ts";
import type { Env } from "../../../engine/base/env.ts";
import { GIT_LOGINS, type GitLogin } from "../../../engine/host/workspace/git/logins.ts";
import type { Controller } from "../../base/context.ts";
import { invalid } from "../../base/errors.ts";
import {
  type Choice,
  chooseProviders,
  inferenceEnvironment,
  type Wish,
} from "../providers/choose.ts";
import type { Database } from "../../base/store/database.ts";
import { isForPack, secretNeeds } from "./bindings.ts";
import { findSecret, useSecret } from "./registry.ts";
import { DESTINATIONS, type SecretBinding, type SecretNeed, type WorkScope } from "./types.ts";
import { bindingsFor, checkUse, type Grounds } from "./rights.ts";
import type { Caller, Principal } from "../../base/auth_types.ts";

type Read = (secretId: string) => Promise<string>;

/** What a piece of work may have, as things stand now. */
export interface Allowance {
  owner: Principal;
  bindings: SecretBinding[];
  providers: Choice[];
}

/** Throws a UserError if something that the work needs cannot be had. `caller` launched it. */
export async function resolveAllowance(
  grounds: Grounds,
  caller: Caller,
  wish: Wish,
): Promise<Allowance> {
  const { scope, pack } = wish;
  const providers = await chooseProviders(grounds, wish);
  const bindings = await bindingsFor(grounds, scope);
  const problems = secretNeeds(pack?.secrets ?? [], bindings).flatMap((it) =>
    lack(it, scope) ?? []
  );
  if (problems.length > 0) throw invalid("secrets", problems.join("; "));
  await checkUse(grounds, caller, scope, bindings);
  return { owner: scope.owner, bindings, providers };
}

function lack({ name, state }: SecretNeed, { playbook, repo }: WorkScope): string | undefined {
  const place = playbook ? `--scope-id ${playbook}` : `--scope-kind repo --scope-id ${repo}`;
  return {
    bound: undefined,
    unbound: `the pack needs the secret "${name}"; bind one: crux secret-bind ${name} ${place}`,
    stale:
      `the secret "${name}" was bound to another version of the pack; bind it again, or unbind it`,
    lapsed:
      `the owner of the secret bound as "${name}" no longer allows this use; bind another, or unbind it`,
  }[state];
}

/** `id` is the run's, as the audit log names it. */
export async function workEnvironment(
  { db, config }: Controller,
  id: string,
  { owner, bindings, providers }: Allowance,
): Promise<Env> {
  const caller = { actor: `run:${id}`, principal: owner, credential: "run_token" } as const;
  const read: Read = (secret) => useSecret({ db, config, caller }, secret, `delivered to ${id}`);
  return {
    ...await packSecrets(db, bindings.filter(isForPack), read),
    ...await engineSecrets(bindings, read),
    ...await inferenceEnvironment(providers, read),
  };
}

async function packSecrets(db: Database, bindings: SecretBinding[], read: Read): Promise<Env> {
  if (bindings.length === 0) return {};
  const env: Env = {};
  const bound: BoundSecret[] = [];
  for (const { secret_id, declared_name: name, projection_kind, projection } of bindings) {
    const agent = (await findSecret(db, secret_id)).visibility === "agent_visible";
    bound.push({ name, [projection_kind === "file" ? "path" : "env"]: projection, agent });
    env[secretSource(name)] = await read(secret_id);
  }
  return { ...env, [BOUND_SECRETS]: JSON.stringify(bound) };
}

async function engineSecrets(bindings: SecretBinding[], read: Read): Promise<Env> {
  const env: Env = {};
  const logins: GitLogin[] = [];
  for (const { secret_id, projection_kind, projection } of bindings) {
    if (projection_kind === "destination") env[DESTINATIONS[projection]] = await read(secret_id);
    if (projection_kind === "git") logins.push(gitLogin(projection, await read(secret_id)));
  }
  return logins.length > 0 ? { ...env, [GIT_LOGINS]: JSON.stringify(logins) } : env;
}

export function gitLogin(url: string, login: string): GitLogin {
  if (/^\S+$/.test(login)) return { url, login };
  throw new UserError(`the login for ${url} must be one word: TOKEN, or USER:TOKEN`);
}
