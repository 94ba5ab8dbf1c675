import type { Principal } from "../../base/auth_types.ts";
import type { Controller } from "../../base/context.ts";
import { notFound } from "../../base/errors.ts";
import type { LaunchSettings } from "../launch_input.ts";
import type { Run } from "../types.ts";
import type { Database } from "../../base/store/database.ts";
import { sql } from "../../base/store/sql.ts";

const MAX_FAILURES = 5;

/** A stored launch, fired as its owner. */
export interface Schedule {
  id: string;
  playbook: string;
  owner: Principal;
  /** The login whose rights it fires with. */
  created_by: string;
  cron: string;
  timezone: string;
  launch: LaunchSettings;
  enabled: boolean;
  /** Null while it is disabled. */
  next_at: string | null;
  /** In a row. The fifth disables it. */
  failures: number;
  /** Why the last slot failed or was skipped. */
  note: string | null;
  /** Counts the changes that people have made to it. */
  version: number;
  created_at: string;
}

export async function findSchedule(db: Database, id: string): Promise<Schedule> {
  const schedule = await db.row<Schedule>(sql`select * from schedules where id = ${id}`);
  if (!schedule) throw notFound("schedule", id);
  return schedule;
}

export async function countFailure(db: Database, id: string, note: string | null): Promise<void> {
  const goesOn = sql`failures + 1 < ${MAX_FAILURES}`;
  await db.rows(sql`
    update schedules set failures = failures + 1, note = ${note}, enabled = enabled and ${goesOn},
      next_at = case when ${goesOn} then next_at end
    where id = ${id}`);
}

export async function countScheduledRun({ db }: Controller, run: Run): Promise<void> {
  if (!run.schedule_id || run.status === "cancelled") return;
  if (run.status === "failed") return await countFailure(db, run.schedule_id, run.reason);
  await db.rows(sql`update schedules set failures = 0, note = null where id = ${run.schedule_id}`);
}
