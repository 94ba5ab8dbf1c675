// Everything that bears on access besides the person asking, read at one instant.

import { ADMIN_TEAM, type Principal } from "../../base/auth_types.ts";
import { type Config, list, settingsReader } from "../../base/config.ts";
import type { Database } from "../../base/store/database.ts";
import { sql } from "../../base/store/sql.ts";
import { memberName } from "./names.ts";
import { type Grant, type Membership, OPERATOR_TEAM, type Role } from "./types.ts";

export interface Directory {
  revision: string;
  memberships: Membership[];
  grants: Grant[];
  /** The active policy set. Null for the default. */
  policy: string | null;
}

export async function readDirectory(
  { db, config }: { db: Database; config: Config },
): Promise<Directory> {
  const [directory] = await db.rows<Directory>(sql`
    select id::text as revision,
      (select coalesce(json_agg(rows), '[]') from (
        select 'team:' || team as team, member, role from team_members order by team, member
      ) as rows) as memberships,
      (select coalesce(json_agg(shares), '[]') from shares) as grants,
      (select text from policy_sets where active) as policy
    from access_revision`);
  return { ...directory, memberships: [...configuredMembers(config), ...directory.memberships] };
}

/** Members that the settings name. They last as long as the setting does. */
export function configuredMembers({ env }: Pick<Config, "env">): Membership[] {
  const read = settingsReader(env);
  const named = (name: string, kind: string, team: Principal, role: Role) =>
    read(name, "", (text) =>
      list(text).map((entry) => {
        const member = memberName.safeParse(`${kind}:${entry}`).data;
        if (member) return { team, member, role };
        throw new Error(`"${entry}" is not the name of a ${kind}`);
      }));
  return [
    ...named("ADMINS", "user", ADMIN_TEAM, "owner"),
    ...named("OPERATORS", "user", OPERATOR_TEAM, "member"),
    ...named("OPERATOR_GROUPS", "group", OPERATOR_TEAM, "member"),
  ];
}
