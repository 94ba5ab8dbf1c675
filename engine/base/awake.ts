// Time during which Crucible was running. A sleeping laptop, a paused virtual machine and SIGSTOP
// all show as a gap between two beats, and a gap does not count.

import { setInterval } from "node:timers";

const BEAT_MS = 250;
/** A shorter gap may be no more than a busy machine. */
const GAP_MS = 2000;
const MAX_TIMER_MS = 2 ** 31 - 1;

let last: { steady: number; wall: number } | undefined;
const lost = { steady: 0, wall: 0 };

/** Whether the steady clock runs during sleep depends on the system, so each has its own count. */
function beat(): number {
  const now = { steady: performance.now(), wall: Date.now() };
  if (!last) setInterval(beat, BEAT_MS).unref();
  for (const clock of ["steady", "wall"] as const) {
    const gap = now[clock] - (last ?? now)[clock];
    if (gap > GAP_MS) lost[clock] += gap - BEAT_MS;
  }
  last = now;
  return now.steady;
}

/** Milliseconds awake. Only the difference of two readings means anything. */
export function awakeNow(): number {
  return beat() - lost.steady;
}

/** Milliseconds of the wall clock that were slept through. It changes only with a sleep. */
export function asleepMs(): number {
  beat();
  return lost.wall;
}

/** Calls `action` after `ms` awake, unless it is disposed of first. */
export function awakeTimer(ms: number, action: () => void): Disposable {
  const due = awakeNow() + ms;
  const arm = (left: number) => setTimeout(check, Math.min(Math.ceil(left), MAX_TIMER_MS));
  function check(): void {
    const left = due - awakeNow();
    if (left > 0) timer = arm(left);
    else action();
  }
  let timer = arm(ms);
  return { [Symbol.dispose]: () => clearTimeout(timer) };
}
