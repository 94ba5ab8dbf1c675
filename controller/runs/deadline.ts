import type { Run } from "./types.ts";

/** Time for setting up and for the last upload, on top of a run's own ceiling. */
export const MARGIN_SECS = 15 * 60;

/** When a run that has not ended is ended by force, in milliseconds since the epoch. */
export function deadlineOf({ started_at, max_secs }: Run): number {
  return Date.parse(started_at!) + (max_secs + MARGIN_SECS) * 1000;
}
