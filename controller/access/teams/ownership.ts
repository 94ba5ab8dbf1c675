// Who owns what: at a launch, by transfer, and when a team is to go.

import { ADMIN_TEAM, type Principal, type Resource } from "../../base/auth_types.ts";
import type { Context, Controller } from "../../base/context.ts";
import { ApiError } from "../../base/errors.ts";
import type { Database } from "../../base/store/database.ts";
import { raw, sql } from "../../base/store/sql.ts";
import { OWNED, type Owned } from "./owned.ts";
import { isAdmin } from "./roles.ts";
import { readStanding } from "./standing.ts";
import { authorize } from "../auth/authorize.ts";
import { requirePrincipal } from "./store.ts";
import { plural } from "../../../engine/base/text/format.ts";

const UNIQUE_VIOLATION = "23505";

/** What an administrator registers belongs to their team, and so is on offer to everyone. */
export async function ownerOfNew(context: Context): Promise<Principal> {
  const { who } = await readStanding(context, context.caller);
  return isAdmin(who.held) ? ADMIN_TEAM : context.caller.principal;
}

/** The owner that the caller named, if they may make such a thing in that owner's name. */
export async function namedOwner(
  context: Context,
  type: "playbook" | "secret" | "repo" | "issue",
  owner: Principal,
): Promise<Principal> {
  await authorize(context, `${type}:create`, { type, owner });
  await requirePrincipal(context, "owner", owner);
  return owner;
}

/**
 * A run or schedule has its playbook's owner, and spends that team's budget. Whoever reaches a
 * playbook by a share, or because it is on offer to everyone, works in their own name.
 */
export async function ownerOfChild(
  context: Pick<Context, "db" | "config" | "caller">,
  parentOwner: Principal,
): Promise<Principal> {
  const { who } = await readStanding(context, context.caller);
  const inherits = parentOwner !== ADMIN_TEAM && who.held.has(parentOwner);
  return inherits ? parentOwner : context.caller.principal;
}

/**
 * Its children of the same owner go with it, and the activity of all. Spend stays where it was.
 * Returns the children that went, such as `2 runs`.
 */
export async function transfer(
  db: Database,
  { type, table }: Owned,
  { id, from, to }: { id: string; from: Principal; to: Principal },
): Promise<string[]> {
  const moved = await db.row(
    sql`update ${raw(table)} set owner = ${to} where id = ${id} and owner = ${from} returning id`,
  ).catch((error) => {
    if (error?.code !== UNIQUE_VIOLATION) throw error;
    throw new ApiError(409, `${to} already has a ${type} of that name`);
  });
  if (!moved) throw new ApiError(409, `the ${type} has just changed hands; look at it again`);
  await db.rows(sql`update events set owner = ${to} where key = ${id} and owner = ${from}`);
  // What is on offer to everyone has no children of its own owner.
  if (to === ADMIN_TEAM && type === "playbook") return [];
  const went = [];
  for (const child of OWNED.filter(({ parent }) => parent?.type === type)) {
    const children = sql`${raw(child.parent!.column)} = ${id} and owner = ${from}`;
    if (child.type === "run") {
      await db.rows(sql`
        update events set owner = ${to} where key in (select key from runs where ${children})`);
      // A key is unique to its owner, and the new one may have used the same.
      await db.rows(sql`update runs set idempotency_key = null where ${children}`);
    } else if (child.type === "schedule") {
      await db.rows(sql`update schedules set idempotency_key = null where ${children}`);
    } else if (child.type === "issue") {
      await db.rows(sql`
        update events set owner = ${to} where key in (select id from issues where ${children})`);
    }
    const { length } = await db.rows(
      sql`update ${raw(child.table)} set owner = ${to} where ${children} returning id`,
    );
    if (length > 0) went.push(plural(length, child.type));
  }
  return went;
}

/** Such as `2 playbooks`, for each kind that has to be transferred, deleted or ended first. */
export async function countHoldings({ db }: Controller, owner: Principal): Promise<string[]> {
  const holdings = [];
  for (const { type, table, blocking = "true" } of OWNED) {
    const [{ count }] = await db.rows<{ count: number }>(
      sql`select count(*) from ${raw(table)} where owner = ${owner} and ${raw(blocking)}`,
    );
    if (count > 0) holdings.push(`${count} ${type.replace("_", " ")}${count > 1 ? "s" : ""}`);
  }
  return holdings;
}

/** Whatever next takes the id of something deleted must not find itself shared. */
export async function forgetShares(db: Database, { type, id }: Resource): Promise<void> {
  const owned = OWNED.find((owned) => owned.type === type);
  if (!owned?.path) return;
  await db.rows(sql`
    delete from shares where type = ${type} and resource_id = ${id}
      and not exists (select from ${raw(owned.table)} where id = ${id})`);
}
