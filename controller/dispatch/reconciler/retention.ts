// Removes what has expired. A run's row, summary, result and ledger entry stay for good.

import type { Controller } from "../../base/context.ts";
import { forgetFold } from "../../runs/evidence/journal.ts";
import { expireDeliveries } from "../../runs/schedules/deliveries.ts";
import { joined, raw, sql } from "../../base/store/sql.ts";
import { TOKEN_EXPIRY } from "./environment.ts";
import { EVIDENCE } from "../../../engine/runtime/evidence/protocol.ts";
import { LASTING } from "../../runs/evidence/uploads.ts";

const DAY_MS = 24 * 3600 * 1000;

export async function applyRetention(controller: Controller): Promise<void> {
  const { db, config: { retentionDays }, executors, signal } = controller;
  await db.rows(sql`
    update run_tokens set expires_at = ${TOKEN_EXPIRY}
    where run_id in (select id from runs where status = 'running')`);
  for (const table of ["sessions", "sign_in_links", "run_tokens"]) {
    await db.rows(sql`delete from ${raw(table)} where expires_at < now()`);
  }
  await expireDeliveries(controller);
  if (retentionDays > 0) {
    const before = new Date(Date.now() - retentionDays * DAY_MS);
    while (!signal.aborted && await expireOne(controller, before));
    for (const executor of executors) await executor.sweep?.(before);
    await db.rows(sql`
      update turns set transcript = null
      where transcript is not null and ended_at < ${before.toISOString()}`);
  }
  await db.rows(sql`
    delete from packs where stored_at < now() - interval '1 day'
      and not exists (select from playbooks where pack_digest = digest)
      and not exists (select from scopes where pack_digest = digest)
      and not exists (select from turns where pack_digest = digest and status = 'running')
      and not exists (select from runs where pack_digest = digest and not evidence_expired)`);
  if (db.kind === "embedded") await vacuum(controller);
}

/** The embedded database has no autovacuum. Requests get their turn between tables. */
async function vacuum({ db, signal }: Controller): Promise<void> {
  const tables = await db.rows<{ name: string }>(sql`
    select oid::regclass::text as name from pg_class
    where relkind = 'r' and relnamespace = current_schema()::regnamespace
      and pg_relation_size(oid) > 0`);
  for (const { name } of tables) if (!signal.aborted) await db.script(`vacuum analyze ${name}`);
}

/** Spares the parent of a rerun that has yet to fetch it. */
function expireOne({ db }: Controller, before: Date): Promise<boolean> {
  return db.transaction(async () => {
    const run = await db.row<{ id: string }>(sql`
      update runs set evidence_expired = true where id = (
        select id from runs where not evidence_expired and ended_at < ${before.toISOString()}
          and id not in (
            select rerun_of from runs where status in ('queued', 'running', 'waiting') and rerun_of is not null)
        order by ended_at limit 1) returning id`);
    if (!run) return false;
    const folders = joined(LASTING.map((kind) => EVIDENCE[kind].path));
    await db.rows(sql`
      delete from evidence_chunks
      where run_id = ${run.id} and split_part(path, '/', 1) not in (${folders})`);
    await db.rows(sql`
      delete from evidence_uploads where run_id = ${run.id} and kind not in (${joined(LASTING)})`);
    await db.rows(sql`delete from run_inputs where run_id = ${run.id}`);
    await db.rows(sql`delete from decisions where run_id = ${run.id}`);
    forgetFold(run.id);
    return true;
  });
}
