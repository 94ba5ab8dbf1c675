// What a secret's use rests on. Nothing is remembered as allowed: the answer comes from today's
// owners, members and shares, when a secret is bound, at a launch, and each time a run starts.

import { ADMIN_TEAM, type Caller, type Principal, type Resource } from "../../base/auth_types.ts";
import type { Action } from "../../base/actions.ts";
import type { Context, Controller } from "../../base/context.ts";
import type { BindingDetail, Secret, SecretBinding, WorkScope } from "./types.ts";
import { findSecret, secretResource } from "./registry.ts";
import { authorize } from "../../access/auth/authorize.ts";
import { ApiError, notFound } from "../../base/errors.ts";
import { type Sql, sql } from "../../base/store/sql.ts";
import { inScope, readBindings, winners } from "./bindings.ts";
import type { Database } from "../../base/store/database.ts";
import { findPlaybook, playbookResource } from "../packs/playbooks.ts";
import { audit } from "../../access/audit.ts";

/** A place that a secret is put to use in: a playbook, a repository, the platform or a provider. */
interface Place {
  /** Whose it is. */
  keeper: Principal;
  /** Who put the secret there, and the right that doing so takes. */
  maker: Principal | null;
  action: Action;
  resource: Resource;
}

export type Grounds = Pick<Controller, "db" | "access">;

/** One that the caller may not read is refused in the same words as one that does not exist. */
export async function bindableSecret(
  context: Context,
  key: string,
  owner: string = context.caller.principal,
): Promise<Secret> {
  const secret = await findSecret(context.db, key, owner);
  await authorize(context, "secret:bind", secretResource(secret)).catch((error) => {
    throw error.status === 404 ? notFound("secret", key) : error;
  });
  return secret;
}

/**
 * The place's keeper, if the secret's owner lets them bind it. Otherwise it is on loan from whoever
 * put it there, for as long as they could do so again. Null if neither holds.
 */
export async function restsOn(
  { access }: Grounds,
  secret: Secret,
  { keeper, maker, action, resource }: Place,
): Promise<Principal | null> {
  const mayBind = (who: Principal) => access.isGranted(who, "secret:bind", secretResource(secret));
  if (await mayBind(keeper)) return keeper;
  const isLent = maker && await mayBind(maker) &&
    (await access.decideFor(maker, action, resource)).allowed;
  return isLent ? maker : null;
}

/** Whose a binding is: the one whom it serves, or the owner of what it is bound to. */
export async function bindingKeeper({ db }: Grounds, binding: SecretBinding): Promise<Principal> {
  return binding.only_for ?? (await boundPlace(db, binding)).keeper;
}

async function bindingDetail(
  grounds: Grounds,
  binding: SecretBinding,
): Promise<BindingDetail> {
  const secret = await findSecret(grounds.db, binding.secret_id);
  const place = await boundPlace(grounds.db, binding);
  const rests_on = binding.only_for
    ? await whileItMayUse(grounds, binding.only_for, secret, place.resource)
    : await restsOn(grounds, secret, place);
  return { ...binding, secret_name: secret.name, secret_owner: secret.owner, rests_on };
}

export async function bindingDetails(grounds: Grounds, where: Sql): Promise<BindingDetail[]> {
  const bindings = await readBindings(grounds.db, where);
  return await Array.fromAsync(bindings, (binding) => bindingDetail(grounds, binding));
}

/** Those that apply to a piece of work. One that has lapsed stays only if it is the playbook's. */
export async function bindingsFor(grounds: Grounds, scope: WorkScope): Promise<BindingDetail[]> {
  const found = await bindingDetails(grounds, inScope(scope));
  return winners(found.filter((it) => it.rests_on || it.scope_kind === "playbook"), scope);
}

async function whileItMayUse(
  { access }: Grounds,
  holder: Principal,
  secret: Secret,
  playbook: Resource,
): Promise<Principal | null> {
  const may = await access.isGranted(holder, "secret:use", secretResource(secret)) &&
    (await access.decideFor(holder, "playbook:launch", playbook)).allowed;
  return may ? holder : null;
}

async function boundPlace(db: Database, binding: SecretBinding): Promise<Place> {
  const { scope_kind, scope_id: id, created_by: maker } = binding;
  if (scope_kind === "playbook") {
    const resource = playbookResource(await findPlaybook(db, id));
    return { keeper: resource.owner, maker, action: "playbook:bind", resource };
  }
  const watched = scope_kind === "repo" &&
    await db.row<{ owner: Principal }>(sql`select owner from repos where id = ${id}`);
  const keeper = watched ? watched.owner : ADMIN_TEAM;
  return { keeper, maker, action: "platform:update", resource: { type: "platform" } };
}

/**
 * What is bound to a playbook is for those who may launch it, and a rule that forbids `secret:use`
 * to whoever launched the work overrides any binding.
 */
export async function checkUse(
  { db, access }: Grounds,
  caller: Caller,
  { owner, playbook }: WorkScope,
  bindings: BindingDetail[],
): Promise<void> {
  if (bindings.some(({ scope_kind }) => scope_kind === "playbook")) {
    const resource = playbookResource(await findPlaybook(db, playbook!));
    const { allowed, rule } = await access.decideFor(owner, "playbook:launch", resource);
    if (!allowed) {
      const message = `${owner} may no longer launch "${playbook}", and gets none of its secrets`;
      throw new ApiError(403, `${message} (rule: ${rule})`, { rule });
    }
  }
  const action = "secret:use";
  for (const { secret_id: id, secret_owner: owner, declared_name } of bindings) {
    const resource = { type: "secret", id, owner } as const;
    const decision = await access.decide(caller, action, resource);
    const { allowed, rule, reason } = decision;
    if (allowed || rule === "default-deny" || rule.startsWith("fixed-")) continue;
    await audit({ db, caller, decision }, { action, resource });
    const message = `${caller.principal} may not use the secret bound as "${declared_name}"`;
    throw new ApiError(403, `${message}${reason ? `: ${reason}` : ""} (rule: ${rule})`, { rule });
  }
}
