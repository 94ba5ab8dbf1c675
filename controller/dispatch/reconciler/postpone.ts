// A job whose secrets cannot be read for now, as while Vault is sealed, waits before it fails.

import { ApiError } from "../../base/errors.ts";

const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 30_000;
const PATIENCE_MS = 10 * 60_000;

/** By job. A controller that restarts begins to wait anew. */
const waits = new Map<string, { since: number; next: number }>();

/** While `start` answers 503, tells `onWait` why. Throws that error once patience has run out. */
export async function unlessPostponed(
  id: string,
  start: () => Promise<void>,
  onWait: (reason: string) => unknown,
  now: number = Date.now(),
): Promise<void> {
  const { since = now, next = now } = waits.get(id) ?? {};
  if (now < next) return;
  waits.delete(id);
  try {
    await start();
  } catch (error) {
    const waited = now - since;
    if (!(error instanceof ApiError) || error.status !== 503 || waited >= PATIENCE_MS) throw error;
    const pause = Math.min(Math.max(waited, FIRST_PAUSE_MS), LONGEST_PAUSE_MS);
    waits.set(id, { since, next: now + pause });
    await onWait(`waiting to start: ${error.message}`);
  }
}
