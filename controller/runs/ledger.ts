// A run's or a turn's cost is booked once, on the UTC day that it ends or begins a wait. While it
// runs, the rest of its ceiling is reserved.

import { addUsd } from "../../engine/journal/state.ts";
import type { Database } from "../base/store/database.ts";
import { type Sql, sql, values } from "../base/store/sql.ts";
import type { Run } from "./types.ts";

export interface Spending {
  /** By the runs and turns that ended today. */
  booked_usd: number;
  /** By the live ones so far, and the most that they may come to. */
  live_usd: number;
  reserved_usd: number;
  running: number;
}

/** Books what is not yet in the ledger. `ofCalls` is the part that the runs it called book themselves. */
export async function book(db: Database, run: Run, ofCalls = 0): Promise<void> {
  const { id, owner, playbook } = run;
  const { booked, entries } = (await db.row<{ booked: number; entries: number }>(sql`
    select coalesce(sum(cost_usd), 0) as booked, count(*) as entries from ledger where run_id = ${id}`))!;
  const cost_usd = Math.max(0, addUsd(run.cost_usd, -ofCalls - booked));
  const kind = run.status === "waiting" ? `wait-${entries + 1}` : "run";
  await db.rows(sql`insert into ledger ${values({ run_id: id, kind, owner, playbook, cost_usd })}`);
  await db.rows(sql`update runs set booked_usd = ${run.cost_usd} where id = ${id}`);
}

/** Its caller's reservation covers it. */
export const COVERED =
  sql`shares_budget and called_by in (select id from runs where status = 'running')`;

/** `runs` narrows runs and turns, as to one owner, and `ledger` that table. */
export async function spendingToday(
  db: Database,
  runs = sql`true`,
  ledger = runs,
): Promise<Spending> {
  const sums = (await db.row<Spending>(sql`
    select count(*) filter (where is_run) as running, coalesce(sum(cost_usd), 0) as live_usd,
      coalesce(sum(greatest(max_cost, cost_usd)), 0) as reserved_usd,
      (select coalesce(sum(cost_usd), 0) from ledger
        where cost_usd > 0 and ts >= date_trunc('day', now(), 'UTC') and (${ledger})) as booked_usd
    from (
      select id, owner, playbook, status, true as is_run,
        case when ${COVERED} then 0 else cost_usd - booked_usd end as cost_usd,
        case when ${COVERED} then 0 else max_cost - booked_usd end as max_cost
      from runs
      union all select id, owner, null, status, false, cost_usd, max_cost from turns
    ) as runs where status = 'running' and (${runs})`))!;
  return {
    running: sums.running,
    booked_usd: addUsd(sums.booked_usd, 0),
    live_usd: addUsd(sums.live_usd, 0),
    reserved_usd: addUsd(sums.reserved_usd, 0),
  };
}

/** Whether some of today's work cost more than was counted. `owned` narrows runs and turns. */
export async function isTodayPartlyUnknown(db: Database, owned = sql`true`): Promise<boolean> {
  const today = sql`cost_unknown and (${owned})
    and (status = 'running' or ended_at >= date_trunc('day', now(), 'UTC'))`;
  const found = sql`select from runs where ${today} and not evidence_expired
    union all select from turns where ${today} limit 1`;
  return await db.row(found) !== undefined;
}

/** What has been booked today, with what live work has spent so far. */
export async function spentToday(
  db: Database,
  owned?: Sql,
): Promise<{ spent_today_usd: number; cost_unknown: boolean }> {
  const { booked_usd, live_usd } = await spendingToday(db, owned);
  const cost_unknown = await isTodayPartlyUnknown(db, owned);
  return { spent_today_usd: addUsd(booked_usd, live_usd), cost_unknown };
}
