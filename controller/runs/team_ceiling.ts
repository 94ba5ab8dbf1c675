// A team's daily ceiling. It counts the runs that the team owns, as the platform's counts all.

import type { Principal } from "../base/auth_types.ts";
import { invalid } from "../base/errors.ts";
import type { Database } from "../base/store/database.ts";
import { sql } from "../base/store/sql.ts";

type Launch = { owner: Principal; max_cost: number };

export async function loadCeiling(db: Database, owner: Principal): Promise<number | undefined> {
  const team = await db.row<{ usd: number | null }>(
    sql`select daily_ceiling_usd as usd from teams where 'team:' || id = ${owner}`,
  );
  return team?.usd ?? undefined;
}

/** Refuses a launch that could wait for ever. */
export async function checkTeamCeiling(db: Database, { owner, max_cost }: Launch): Promise<void> {
  const ceiling = await loadCeiling(db, owner);
  if (ceiling === undefined || max_cost <= ceiling) return;
  throw invalid(
    "max_cost",
    `max_cost is $${max_cost}, over ${owner}'s daily ceiling of $${ceiling}`,
  );
}
