// Policy sets as they are stored: by the digest of their text, with one of them active.

import type { Principal } from "../../base/auth_types.ts";
import type { Database } from "../../base/store/database.ts";
import { present } from "../../base/errors.ts";
import { type Sql, sql } from "../../base/store/sql.ts";
import { DEFAULT_SET } from "./default_set.ts";

export interface PolicySet {
  /** The digest of its text, or `default` for the set that ships with Crucible. */
  id: string;
  description: string;
  created_by: Principal | null;
  created_at: string | null;
  active: boolean;
  text: string;
}

/** The stored sets and the default, as one table. */
export const POLICY_SETS: Sql = sql`(
  select id, description, created_by, created_at, active, text from policy_sets
  union all select 'default', 'The rules that ship with Crucible', null, null,
    not exists (select from policy_sets where active), ${DEFAULT_SET}::text
) as sets`;

export async function policySet(db: Database, id: string): Promise<PolicySet> {
  const set = await db.row<PolicySet>(sql`select * from ${POLICY_SETS} where id = ${id}`);
  return present(set, "policy_set", id);
}
