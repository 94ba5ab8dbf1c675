// Whose work a provider, and so its key, may serve.

import { type Grounds, restsOn } from "../secrets/rights.ts";
import type { DispatchDefault, Provider } from "./types.ts";
import { ADMIN_TEAM, type Principal } from "../../base/auth_types.ts";
import { providerResource } from "./registry.ts";
import { findSecret } from "../secrets/registry.ts";
import { sql } from "../../base/store/sql.ts";

/** Whose right to the key the provider rests on. Null once that has lapsed. */
export async function keyRestsOn(grounds: Grounds, provider: Provider): Promise<Principal | null> {
  const { owner: keeper, keyed_by: maker, secret_id } = provider;
  if (!secret_id) return keeper;
  const resource = providerResource(provider);
  const secret = await findSecret(grounds.db, secret_id);
  return restsOn(grounds, secret, { keeper, maker, action: "model_provider:update", resource });
}

/** Why it may serve none of these. Whoever may read a provider may launch with it. */
export async function withheld(
  grounds: Grounds,
  provider: Provider,
  users: (Principal | "everyone")[],
): Promise<string | undefined> {
  const { id } = provider;
  for (const user of users) {
    if (!await grounds.access.isGranted(user, "model_provider:read", providerResource(provider))) {
      continue;
    }
    if (await keyRestsOn(grounds, provider)) return;
    return `the owner of the key of "${id}" no longer allows this use`;
  }
  return `the owner of "${id}" has not shared it with ${users[0]}`;
}

/** Whose work a default is for: a playbook's or a watched repository's owner's, or everyone's. */
export async function defaultAudience(
  { db }: Grounds,
  { scope_ref }: Pick<DispatchDefault, "scope_ref">,
): Promise<Principal | "everyone"> {
  const owned = await db.row<{ owner: Principal }>(sql`
    select owner from playbooks where id = ${scope_ref}
    union all select owner from repos where id = ${scope_ref}`);
  return !owned || owned.owner === ADMIN_TEAM ? "everyone" : owned.owner;
}
