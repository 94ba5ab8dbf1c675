// The time that counts against `--max-time`: what a live process spent working. A pause, a wait for
// a person or a quota, and the time between two processes are left out. Pure.

import type { JournalEvent } from "./events.ts";
import type { OpenStep, PlanState } from "./plan_state.ts";

export interface Clock {
  /** Counted up to `at`, the time of the latest event. An ended run has none. */
  elapsedMs: number;
  at?: number;
  /** Why nothing new starts, if a person is the reason. */
  held?: "paused" | "parked";
}

interface Timed {
  clock: Clock;
  maxSecs?: number;
  plans: Map<string, PlanState>;
  turnsInFlight: Set<OpenStep>;
  calls: Map<string, unknown>;
}

/** Sees every event before the rest of the reducer does. */
export function tick(state: Timed, event: JournalEvent): void {
  const { clock } = state;
  // A resume may write notes before its `recovery`.
  if (event.kind === "note" || event.ts === undefined) return;
  if (event.kind !== "recovery") clock.elapsedMs = elapsedMs(state, event.ts);
  clock.at = event.ts;
  if (event.kind === "shutdown") clock.at = undefined;
  if (event.kind === "recovery") clock.held = undefined;
  if (event.kind !== "phase") return;
  clock.held = event.phase === "paused" || event.phase === "parked" ? event.phase : undefined;
}

/** At the moment `now` if the run is live, else at its latest event. */
export function elapsedSecs(state: Timed, now?: number): number {
  return elapsedMs(state, now) / 1000;
}

/** When the time ceiling falls if the run works on from `now`, in epoch milliseconds. */
export function runDeadline(state: Timed, now: number): number | undefined {
  if (state.maxSecs !== undefined) return now + state.maxSecs * 1000 - elapsedMs(state, now);
}

/** When the first quota resets, if every running step waits for one. */
export function quotaReset({ plans, turnsInFlight, calls }: Timed): number | undefined {
  if (calls.size === 0 && !turnsInFlight.values().some(({ waiting }) => waiting)) return;
  const running = [...plans.values()].flatMap(({ open }) => [...open.values()])
    .filter(({ running }) => running);
  if (running.length === 0 || running.some(({ waiting }) => !waiting)) return;
  return Math.min(...running.map(({ waiting }) => waiting!.until!));
}

function elapsedMs(state: Timed, now?: number): number {
  const { elapsedMs, at, held } = state.clock;
  if (now === undefined || at === undefined || held || quotaReset(state)) return elapsedMs;
  return elapsedMs + Math.max(0, now - at);
}
