import type { Principal } from "../../base/auth_types.ts";
import type { Controller } from "../../base/context.ts";
import { present } from "../../base/errors.ts";
import type { LaunchSettings } from "../launch_input.ts";
import type { Run } from "../types.ts";
import type { Database } from "../../base/store/database.ts";
import { raw, type Sql, sql } from "../../base/store/sql.ts";
import type { Rules } from "./webhook_rules.ts";

const MAX_FAILURES = 5;

/** A stored launch, fired as its owner. To the policy, each kind is a schedule. */
export interface Trigger {
  id: string;
  playbook: string;
  owner: Principal;
  /** The login whose rights it fires with. */
  created_by: string;
  launch: LaunchSettings;
  enabled: boolean;
  /** In a row. The fifth disables it. */
  failures: number;
  /** Why it last failed or was skipped. */
  note: string | null;
  /** Counts the changes that people have made to it. */
  version: number;
  created_at: string;
}

export interface Schedule extends Trigger {
  cron: string;
  timezone: string;
  /** Null while it is disabled. */
  next_at: string | null;
}

export interface OneShot extends Trigger {
  fire_at: string;
  /** It has `failed` if its launch was refused. */
  status: "pending" | "fired" | "canceled" | "failed";
  run_id: string | null;
}

export interface Webhook extends Trigger {
  rules: Rules;
}

export interface Triggers {
  cron: Schedule;
  one_shot: OneShot;
  webhook: Webhook;
}

const SHARED = `id, playbook, owner, created_by, launch, enabled, failures, note, version,
  created_at`;

export const KINDS = {
  cron: { noun: "schedule", columns: raw(`${SHARED}, cron, timezone, next_at`) },
  one_shot: {
    noun: "one-shot",
    columns: raw(`${SHARED}, fire_at, run_id, case when run_id is not null then 'fired'
      when enabled then 'pending' when failures > 0 then 'failed' else 'canceled' end as status`),
  },
  webhook: { noun: "webhook", columns: raw(`${SHARED}, rules`) },
};

export function readTriggers<K extends keyof Triggers>(
  db: Database,
  kind: K,
  rest: Sql,
): Promise<Triggers[K][]> {
  return db.rows(
    sql`select ${KINDS[kind].columns} from schedules where kind = ${kind} and ${rest}`,
  );
}

export async function findTrigger<K extends keyof Triggers>(
  db: Database,
  kind: K,
  id: string,
): Promise<Triggers[K]> {
  const [trigger] = await readTriggers(db, kind, sql`id = ${id}`);
  return present(trigger, KINDS[kind].noun, id);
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
