// The research loop's part of the fold.

import type { JournalEvent } from "./events.ts";

export interface LoopState {
  /** The last kept commit. */
  head?: string;
  phase?: string;
}

export function emptyLoopState(): LoopState {
  return {};
}

/** Sees every event, after the rest of the reducer has. */
export function reduceLoop(loop: LoopState, event: JournalEvent): void {
  if (event.kind === "phase") loop.phase = event.phase;
}
