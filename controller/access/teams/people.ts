// People come by a sign-in link or through the identity provider, and go by being removed.

import { ADMIN_TEAM, type Principal, type Resource } from "../../base/auth_types.ts";
import type { Controller } from "../../base/context.ts";
import type { Database } from "../../base/store/database.ts";
import { sql } from "../../base/store/sql.ts";
import { bareName } from "./names.ts";
import { withdraw } from "./store.ts";

export function userResource(login: string): Resource & { owner: Principal } {
  return { type: "user", id: login, owner: `user:${login}` };
}

/** Adds someone, or takes them back. `admin` promotes, and its absence never demotes. */
export async function ensureUser(db: Database, login: string, admin = false): Promise<void> {
  await db.rows(sql`
    insert into users (login) values (${login}) on conflict (login) do update set removed_at = null`);
  if (admin) await makeOwner(db, bareName(ADMIN_TEAM), login);
}

export async function makeOwner(db: Database, team: string, login: string): Promise<void> {
  await db.rows(sql`
    insert into team_members values (${team}, ${`user:${login}`}, 'owner')
    on conflict (team, member) do update set role = 'owner'`);
}

/** What they own stays, for an administrator to transfer, and nobody else can take their login. */
export async function removeUser(controller: Controller, login: string): Promise<void> {
  const { db } = controller;
  const principal: Principal = `user:${login}`;
  await db.rows(
    sql`update users set removed_at = coalesce(removed_at, now()) where login = ${login}`,
  );
  await db.rows(sql`delete from sessions where login = ${login}`);
  await db.rows(sql`delete from sign_in_links where login = ${login}`);
  await db.rows(sql`
    update api_keys set revoked_at = now() where login = ${login} and revoked_at is null`);
  await db.rows(sql`
    update schedules set enabled = false, next_at = null, note = ${`${login} was removed`}
    where owner = ${principal} or (created_by = ${login} and owner like 'team:%')`);
  await withdraw(controller, principal);
}
