// A run's row, and the only way its status moves.

import type { Controller } from "../base/context.ts";
import { present } from "../base/errors.ts";
import type { Database } from "../base/store/database.ts";
import { assignments, raw, sql, values } from "../base/store/sql.ts";
import type { Activity, Run, RunStatus } from "./types.ts";

export const RUN_COLUMNS = raw(`id, key, playbook, pack_digest, lane, owner, launched_by, origin,
  schedule_id, params, max_cost, max_secs, options, rerun_of, target, status, reason, outcome,
  cost_usd, cost_unknown, best_score, progress, created_at, started_at, cancelled_at, ended_at,
  evidence_expired, called_by, call_depth, waited_since, woken_at`);

export async function findRun(db: Database, id: string): Promise<Run> {
  const run = await db.row<Run>(sql`select ${RUN_COLUMNS} from runs where id = ${id}`);
  return present(run, "run", id);
}

/**
 * Changes of state take turns across all controllers. So a cap's sum is exact when it is checked,
 * and activity commits in the order of its ids, which lets a stream resume without a gap.
 */
export async function changingState<T>(
  { db, changes }: Controller,
  work: () => Promise<T>,
): Promise<T> {
  const result = await db.exclusively("state", work);
  if (result) changes.notify("events", "work");
  return result;
}

/** Call it within `changingState`. */
export async function recordActivity(
  { db }: Controller,
  { from, to, ...rest }: Omit<Activity, "id" | "ts">,
): Promise<void> {
  await db.rows(sql`insert into events ${values({ ...rest, '"from"': from, '"to"': to })}`);
}

export interface Transition {
  from: RunStatus;
  to: RunStatus;
  /** Other columns to set. */
  set: Record<string, unknown>;
  actor?: Activity["actor"];
  /** Joins the same transaction. */
  also?(run: Run): Promise<void>;
}

/** Compare and set. Returns nothing if the run had already left `from`. */
export async function transition(
  controller: Controller,
  id: string,
  { from, to, set, actor, also }: Transition,
): Promise<Run | undefined> {
  const run = await changingState(controller, async () => {
    const run = await controller.db.row<Run>(sql`
      update runs set ${assignments({ ...set, status: to })}
      where id = ${id} and status = ${from} returning ${RUN_COLUMNS}`);
    if (!run) return;
    const { key, owner, reason } = run;
    const change = { from, to, reason, actor: actor ?? "controller" };
    await recordActivity(controller, { key, owner, run_id: id, ...change });
    await also?.(run);
    return run;
  });
  if (!run) return;
  controller.changes.notify(id);
  controller.log("info", `run ${to}`, { run: id, playbook: run.playbook, reason: run.reason });
  return run;
}
