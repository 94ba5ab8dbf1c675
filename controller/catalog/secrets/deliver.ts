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
import type { PackDescription } from "../../base/pack_types.ts";
import { chooseProviders, inferenceEnvironment, type Wish } from "../providers/choose.ts";
import type { Database } from "../../base/store/database.ts";
import { bindingsFor, isForPack, secretNeeds } from "./bindings.ts";
import { findSecret, useSecret } from "./registry.ts";
import { DESTINATIONS, type SecretBinding, type WorkScope } from "./types.ts";

type Read = (secretId: string) => Promise<string>;

export interface Work extends Wish {
  /** The run or the turn, as the audit log names it. */
  id: string;
}

/** Throws a UserError if something that the work needs cannot be had. */
export async function workEnvironment(controller: Controller, work: Work): Promise<Env> {
  const { db, config } = controller;
  const { id, scope, pack } = work;
  const bindings = await checkedBindings(db, scope, pack);
  const caller = { actor: `run:${id}`, principal: scope.owner, credential: "run_token" } as const;
  const read: Read = (secret) => useSecret({ db, config, caller }, secret, `delivered to ${id}`);
  return {
    ...await packSecrets(db, bindings.filter(isForPack), read),
    ...await engineSecrets(bindings, read),
    ...await inferenceEnvironment(await chooseProviders(db, work), read),
  };
}

export async function checkedBindings(
  db: Database,
  scope: WorkScope,
  pack?: PackDescription,
): Promise<SecretBinding[]> {
  const bindings = await bindingsFor(db, scope);
  const place = scope.playbook
    ? `--scope-id ${scope.playbook}`
    : `--scope-kind repo --scope-id ${scope.repo}`;
  const problems = secretNeeds(pack?.secrets ?? [], bindings).flatMap(({ name, state }) => {
    if (state === "bound") return [];
    return state === "stale"
      ? `the secret "${name}" was bound to another version of the pack; bind it again, or unbind it`
      : `the pack needs the secret "${name}"; bind one: crux secret-bind ${name} ${place}`;
  });
  if (problems.length > 0) throw invalid("secrets", problems.join("; "));
  return bindings;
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
