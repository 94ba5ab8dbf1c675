// A run whose secrets cannot be read for now, as while Vault is sealed, waits before it fails.

import type { Controller } from "../../base/context.ts";
import { ApiError } from "../../base/errors.ts";
import type { Run } from "../../runs/types.ts";
import { sql } from "../../base/store/sql.ts";

const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 30_000;
const PATIENCE_MS = 10 * 60_000;

/** By run. A controller that restarts begins to wait anew. */
const waits = new Map<string, { since: number; next: number }>();

/** Gives nothing while `prepare` answers 503, and throws that error once patience has run out. */
export async function unlessPostponed<T>(
  { db }: Pick<Controller, "db">,
  { id }: Pick<Run, "id">,
  prepare: () => Promise<T>,
  now: number = Date.now(),
): Promise<T | undefined> {
  const { since = now, next = now } = waits.get(id) ?? {};
  if (now < next) return;
  waits.delete(id);
  try {
    return await prepare();
  } catch (error) {
    const waited = now - since;
    if (!(error instanceof ApiError) || error.status !== 503 || waited >= PATIENCE_MS) throw error;
    const pause = Math.min(Math.max(waited, FIRST_PAUSE_MS), LONGEST_PAUSE_MS);
    waits.set(id, { since, next: now + pause });
    await db.rows(sql`
      update runs set reason = ${`waiting to start: ${error.message}`}
      where id = ${id} and status = 'running' and cancelled_at is null`);
  }
}
