// Secrets' records, and their values in whichever store holds them.

import { UserError } from "../../../dsl/errors.ts";
import { audit, type AuditContext } from "../../access/audit.ts";
import type { Resource } from "../../base/auth_types.ts";
import type { Context, Controller } from "../../base/context.ts";
import { ApiError, invalid, present } from "../../base/errors.ts";
import type { Database } from "../../base/store/database.ts";
import { newId } from "../../base/store/ids.ts";
import { sql, values } from "../../base/store/sql.ts";
import { secretStores } from "./stores/mod.ts";
import type { Secret } from "./types.ts";

export type NewSecret = Pick<Secret, "owner" | "name" | "description" | "kind" | "visibility">;

export function secretResource(
  { id, name, owner }: Pick<Secret, "id" | "name" | "owner">,
): Resource {
  return { type: "secret", id, name, owner };
}

/** By its id, or by its name under `owner`. */
export async function findSecret(db: Database, key: string, owner?: string): Promise<Secret> {
  const secret = await db.row<Secret>(sql`
    select * from secrets where id = ${key} or (name = ${key} and owner = ${owner})
    order by id = ${key} desc`);
  return present(secret, "secret", key);
}

/** The row comes first and holds the location, so that no other secret's value is written over. */
export async function createSecret(
  context: Context,
  { owner, ...given }: NewSecret,
  value: string,
) {
  const { db, caller } = context;
  const text = cleaned(given, value);
  const stores = secretStores(context);
  const id = newId();
  const usual = `${owner}/${given.name}`;
  // A secret that was transferred keeps the location of its first owner.
  const taken = await db.row(sql`select 1 from secrets where location = ${usual}`);
  const row = {
    ...given,
    id,
    owner,
    store: stores.current,
    location: taken ? `${usual}.${id}` : usual,
    created_by: caller.actor,
  };
  if (!await db.row(sql`insert into secrets ${values(row)} on conflict do nothing returning id`)) {
    throw new ApiError(409, `${row.owner} already has a secret "${given.name}"; rotate it`);
  }
  await stores.named(row.store).write(row.location, text).catch(async (error) => {
    await db.rows(sql`delete from secrets where id = ${id}`);
    throw error;
  });
  return db.transaction(async () => {
    await db.rows(sql`update secrets set version = 1 where id = ${id}`);
    await audit(context, { action: "secret:create", resource: secretResource(row), after: given });
    return findSecret(db, id);
  });
}

export async function rotateSecret(context: Context, secret: Secret, value: string) {
  const { db } = context;
  const { current, named } = secretStores(context);
  await named(current).write(secret.location, cleaned(secret, value));
  return db.transaction(async () => {
    await db.rows(sql`
      update secrets set version = version + 1, store = ${current}, rotated_at = now()
      where id = ${secret.id}`);
    if (current !== "database") await named("database").remove(secret.location);
    const rotated = await findSecret(db, secret.id);
    const note = `version ${rotated.version}`;
    await audit(context, { action: "secret:rotate", resource: secretResource(secret), note });
    return rotated;
  });
}

export async function deleteSecret(context: Context, secret: Secret): Promise<void> {
  const { db } = context;
  await secretStores(context).named(secret.store).remove(secret.location);
  await db.transaction(async () => {
    await db.rows(sql`delete from secrets where id = ${secret.id}`);
    const before = { name: secret.name };
    await audit(context, { action: "secret:delete", resource: secretResource(secret), before });
  });
}

/** The only way to a value, so that each use is in the audit log. `note` says what it is for. */
export async function useSecret(
  context: Pick<Controller, "config"> & AuditContext,
  id: string,
  note: string,
): Promise<string> {
  const secret = await findSecret(context.db, id);
  const value = await secretStores(context).named(secret.store).read(secret.location);
  if (!value) throw new UserError(`the secret "${secret.name}" has no value; rotate it`);
  const used = `version ${secret.version} ${note}`;
  await audit(context, { action: "secret:use", resource: secretResource(secret), note: used });
  return value;
}

/** A token pasted with a newline or a byte-order mark is the same token. A file stays whole. */
function cleaned({ kind }: Pick<Secret, "kind">, value: string): string {
  if (!value.trim()) throw invalid("value", "the value is blank");
  return kind === "opaque" || kind === "inference_api_key" ? value.trim() : value;
}
