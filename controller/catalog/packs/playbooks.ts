// A playbook's row.

import { type Sql, sql } from "../../base/store/sql.ts";
import { AWAITS_APPROVAL } from "./approval.ts";
import type { Database } from "../../base/store/database.ts";
import type { Playbook } from "../../base/pack_types.ts";
import { notFound } from "../../base/errors.ts";
import type { Principal, Resource } from "../../base/auth_types.ts";

export const PLAYBOOKS: Sql = sql`select *, ${AWAITS_APPROVAL} as awaits_approval from playbooks`;

export async function findPlaybook(db: Database, id: string): Promise<Playbook> {
  const playbook = await db.row<Playbook>(sql`${PLAYBOOKS} where id = ${id}`);
  if (!playbook) throw notFound("playbook", id);
  return playbook;
}

export function playbookResource(
  { id, owner }: Pick<Playbook, "id" | "owner">,
): Resource & { owner: Principal } {
  return { type: "playbook", id, owner };
}
