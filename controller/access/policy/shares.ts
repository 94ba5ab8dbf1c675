// The shares that someone holds. A child has its parent's, as long as they have one owner.

import type { Principal, Resource, ResourceType } from "../../base/auth_types.ts";
import type { Database } from "../../base/store/database.ts";
import { joined, raw, type Sql, sql } from "../../base/store/sql.ts";
import { parentLink } from "../teams/owned.ts";
import type { Held } from "../teams/roles.ts";
import { type Grant, SHARE_ROLES, type ShareRole } from "../teams/types.ts";

export interface Columns {
  id: Sql;
  owner: Sql;
}

export function grantsHeld(grants: Grant[], held: Held): Grant[] {
  const now = Date.now();
  return grants.filter(({ grantee, expires_at }) =>
    held.has(grantee) && (expires_at === null || Date.parse(expires_at) > now)
  );
}

export async function bestShare(
  db: Database,
  grants: Grant[],
  { type, id }: Resource,
): Promise<ShareRole | undefined> {
  if (id === undefined) return;
  const found = grants.filter((grant) => grant.type === type && grant.resource_id === id);
  const lineage = parentLink(type);
  const inherited = grants.filter((grant) => grant.type === lineage?.parent.type);
  if (lineage && inherited.length > 0) {
    const parent = await db.row<{ id: string }>(sql`
      select parent.id from ${raw(lineage.table)} as child
      join ${raw(lineage.parent.table)} as parent
        on parent.id = child.${raw(lineage.column)} and parent.owner = child.owner
      where child.id = ${id}`);
    found.push(...inherited.filter((grant) => grant.resource_id === parent?.id));
  }
  return SHARE_ROLES.findLast((role) => found.some((grant) => grant.role === role));
}

/**
 * For each role that is held, the best first, the condition that a row is shared as that.
 * Without `columns`, the row is one of the type's own table.
 */
export async function sharedRows(
  db: Database,
  grants: Grant[],
  type: ResourceType,
  columns?: Columns,
): Promise<{ share: ShareRole; test: Sql }[]> {
  const found = [];
  for (const share of SHARE_ROLES.toReversed()) {
    const sharedIds = (type?: ResourceType) =>
      grants.filter((grant) => grant.type === type && grant.role === share)
        .map((grant) => grant.resource_id);
    const own = sharedIds(type);
    const tests = await childConditions(
      db,
      type,
      sharedIds(parentLink(type)?.parent.type),
      columns,
    );
    if (own.length > 0) tests.push(sql`${columns?.id ?? sql`id`} in (${joined(own)})`);
    if (tests.length > 0) found.push({ share, test: sql`(${joined(tests, " or ")})` });
  }
  return found;
}

async function childConditions(
  db: Database,
  type: ResourceType,
  parentIds: string[],
  columns?: Columns,
): Promise<Sql[]> {
  if (parentIds.length === 0) return [];
  const { table, column, parent } = parentLink(type)!;
  const parents = await db.rows<{ id: string; owner: Principal }>(
    sql`select id, owner from ${raw(parent.table)} where id in (${joined(parentIds)})`,
  );
  const tests = parents.map(({ id, owner }) => sql`${raw(column)} = ${id} and owner = ${owner}`);
  if (!columns || tests.length === 0) return tests;
  return [sql`${columns.id} in (select id from ${raw(table)} where ${joined(tests, " or ")})`];
}
