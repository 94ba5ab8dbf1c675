// Registering a pack under an id. Repeating the id pins it to the new pack.

import { removeWebhookSecrets } from "../secrets/webhook_secrets.ts";
import { authorize } from "../../access/auth/authorize.ts";
import type { Principal } from "../../base/auth_types.ts";
import type { Context } from "../../base/context.ts";
import { conflict } from "../../base/errors.ts";
import { sha256 } from "../../base/store/ids.ts";
import { assignments, sql, values } from "../../base/store/sql.ts";
import { forgetShares, namedOwner } from "../../access/teams/ownership.ts";
import type { StoredPack } from "./store.ts";
import type { PackSource, Playbook } from "../../base/pack_types.ts";
import { approvePack, findPlaybook, playbookResource, PLAYBOOKS } from "./playbooks.ts";
import { audit } from "../../access/audit.ts";
import { bindingDetails } from "../secrets/rights.ts";
import { unbind } from "../secrets/bind.ts";
import type { DispatchDefault } from "../providers/types.ts";
import { recordDefault } from "../providers/defaults.ts";
import { digestLabel, plural } from "../../../engine/base/text/format.ts";

export interface Registration {
  id: string;
  description?: string;
  owner?: Principal;
  /** False refuses an id that is taken, even by a playbook that the caller may update. */
  replace?: boolean;
}

/** `vouched` says that the caller could approve the pack, and so may lean on the host's logins. */
type Obtain = (vouched: boolean) => Promise<{ source: PackSource; pack: StoredPack }>;

/** The caller's rights are settled before the pack is fetched, with whatever login that takes. */
export async function register(
  context: Context,
  asked: Registration,
  obtain: Obtain,
): Promise<Playbook> {
  const { db, access, caller } = context;
  const { id, description } = asked;
  const [earlier] = await db.rows<Playbook>(sql`${PLAYBOOKS} where id = ${id}`);
  const owner = earlier
    ? await ownerOfReplaced(context, earlier, asked)
    : await namedOwner(context, "playbook", asked.owner ?? caller.principal);
  const resource = playbookResource({ id, owner });
  const { allowed: vouched } = await access.decide(caller, "playbook:approve", resource);
  const { source, pack } = await obtain(vouched);
  const pinned = {
    source,
    pack_digest: pack.digest,
    lane: pack.description.lane,
    schema_digest: sha256(JSON.stringify(pack.description.schema)),
  };
  const write = earlier
    ? sql`update playbooks set ${assignments({ ...pinned, description })}, updated_at = now()
      where id = ${id} and owner = ${owner}`
    : sql`insert into playbooks ${values({ id, owner, description: description ?? "", ...pinned })}
      on conflict do nothing`;
  return await db.transaction(async () => {
    if (!await db.row(sql`${write} returning id`)) {
      throw conflict("id", `someone else has just changed "${id}"; look at it again`);
    }
    if (vouched) await approvePack(context, { id, pack_digest: pack.digest });
    const after = await findPlaybook(db, id);
    const note = earlier
      ? `replaced ${digestLabel(earlier.pack_digest)} with ${digestLabel(after.pack_digest)}`
      : `registered at ${digestLabel(after.pack_digest)}`;
    const action = earlier ? "playbook:update" : "playbook:create";
    await audit(context, { action, resource, note, before: earlier, after });
    return after;
  });
}

/** Ids are one namespace, so even a stranger is told that one is taken, though not by whom. */
async function ownerOfReplaced(
  context: Context,
  earlier: Playbook,
  { id, owner = earlier.owner, replace }: Registration,
): Promise<Principal> {
  await authorize(context, "playbook:update", playbookResource(earlier)).catch((error) => {
    throw error.status === 404 ? conflict("id", `the id "${id}" is taken; choose another`) : error;
  });
  if (replace === false) {
    throw conflict("id", `there is already a playbook "${id}"; update it, or choose another id`);
  }
  if (owner === earlier.owner) return owner;
  throw conflict("owner", `"${id}" belongs to ${earlier.owner}; transfer it to change that`);
}

/** Nothing that was its own is left for the next pack of that id. Its runs stay. */
export function deletePlaybook(context: Context, id: string): Promise<void> {
  const { db } = context;
  return db.transaction(async () => {
    const before = await findPlaybook(db, id);
    for (const binding of await bindingDetails(context, sql`b.playbook = ${id}`)) {
      await unbind(context, binding, "it was deleted");
    }
    const defaults = await db.rows<DispatchDefault>(
      sql`delete from dispatch_defaults where scope_ref = ${id} returning *`,
    );
    for (const it of defaults) await recordDefault(context, it);
    await removeWebhookSecrets(context, sql`playbook = ${id}`);
    const schedules = await db.rows(sql`delete from schedules where playbook = ${id} returning id`);
    await db.rows(sql`delete from playbooks where id = ${id}`);
    const resource = playbookResource(before);
    await forgetShares(db, resource);
    const note = `deleted at ${digestLabel(before.pack_digest)}, with ${
      plural(schedules.length, "schedule")
    }`;
    await audit(context, { action: "playbook:delete", resource, note, before });
  });
}
