// A change of owner, and all that follows from it. Loans end there: a binding or a default stays
// only if whoever now keeps it has a right of their own to the secret or the provider.

import type { Principal, Resource } from "../base/auth_types.ts";
import type { Context } from "../base/context.ts";
import type { Owned } from "../access/teams/owned.ts";
import { transfer } from "../access/teams/ownership.ts";
import type { Share } from "../access/teams/types.ts";
import { sql } from "../base/store/sql.ts";
import type { ResourceType } from "../base/actions.ts";
import { bindingDetails, bindingKeeper } from "./secrets/rights.ts";
import { placeName, unbind } from "./secrets/bind.ts";
import { readProviders } from "./providers/registry.ts";
import { defaultAudience, keyRestsOn, withheld } from "./providers/rights.ts";
import type { DispatchDefault } from "./providers/types.ts";
import { defaultName, recordDefault, removeDefault } from "./providers/defaults.ts";

export interface Transferred {
  id: string;
  owner: Principal;
  /** In words: what goes along, what is given up, and what stays as it is. */
  moves: string[];
  drops: string[];
  keeps: string[];
}

type Subject = Resource & { id: string; owner: Principal };

/** Call it within `changeAccess`. */
export async function changeOwner(
  context: Context,
  owned: Owned,
  { id, owner: from }: Subject,
  to: Principal,
): Promise<Transferred> {
  const { db } = context;
  const { type } = owned;
  const moves = await transfer(db, owned, { id, from, to });
  const outcome: Transferred = { id, owner: to, moves, drops: [], keeps: [] };
  const shares = await db.rows<Share>(sql`
    select * from shares where type = ${type} and resource_id = ${id}
      and coalesce(expires_at > now(), true) order by grantee`);
  outcome.keeps.push(...shares.map(({ grantee, role }) => `the share with ${grantee}, as ${role}`));
  if (from === to) return outcome;
  await settleBindings(context, type, outcome);
  await settleProviders(context, type, outcome);
  return outcome;
}

async function settleBindings(context: Context, type: ResourceType, outcome: Transferred) {
  const { id, owner, drops, keeps } = outcome;
  const own = type === "secret"
    ? sql`secret_id = ${id}`
    : sql`scope_kind = ${type} and scope_id = ${id}`;
  for (const binding of await bindingDetails(context, own)) {
    const name = `the binding of ${binding.secret_name} to ${placeName(binding)}`;
    if (binding.rests_on === await bindingKeeper(context, binding)) keeps.push(name);
    else {
      await unbind(context, binding, `the ${type} went to ${owner}`);
      drops.push(name);
    }
  }
}

async function settleProviders(context: Context, type: ResourceType, outcome: Transferred) {
  const { db } = context;
  const { id, drops, keeps } = outcome;
  const isProvider = type === "model_provider";
  if (isProvider || type === "secret") {
    const own = isProvider ? sql`id = ${id} and secret_id is not null` : sql`secret_id = ${id}`;
    for (const provider of await readProviders(db, own)) {
      const key = `${provider.secret_name} as the key of the provider ${provider.id}`;
      const lender = await keyRestsOn(context, provider);
      if (!lender) drops.push(`${key}, which serves nothing until it has another`);
      else keeps.push(lender === provider.owner ? key : `${key}, on loan from ${lender}`);
    }
  }
  if (type === "secret") return;
  const own = isProvider ? sql`${id} in (provider, fallback_provider)` : sql`scope_ref = ${id}`;
  for (
    const it of await db.rows<DispatchDefault>(sql`select * from dispatch_defaults where ${own}`)
  ) {
    const audience = await defaultAudience(context, it);
    const named = await readProviders(db, sql`id in (${it.provider}, ${it.fallback_provider})`);
    const refusals = await Array.fromAsync(named, (one) => withheld(context, one, [audience]));
    if (!refusals.some(Boolean)) continue;
    await recordDefault(context, await removeDefault(db, it));
    drops.push(defaultName(it));
  }
}
