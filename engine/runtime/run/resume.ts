// What both lanes journal when they pick a run up again.

import type { EventBody, RunState } from "../../journal/mod.ts";
import type { Run } from "./open.ts";
import type { RunOptions } from "./options.ts";

/** `died` says where, for a run whose process left no ending. */
export function recordResume(
  { journal, inbox, env }: Run,
  died: Omit<Extract<EventBody, { kind: "recovery" }>, "kind">,
): void {
  const { shutdown } = journal.state;
  const ended = shutdown && { class: "clean_exit", detail: `it had ended: ${shutdown.reason}` };
  // A controller resumes its runs by itself.
  const unattended = env.CRUCIBLE_POD_TOKEN ? true : undefined;
  journal.append({ kind: "recovery", ...died, ...ended, unattended });
  if (journal.state.finishing) inbox.halt("stop");
}

export function ceilingsMoved(state: RunState, { maxCost, maxSecs }: RunOptions): boolean {
  return maxCost !== state.maxCost || maxSecs !== state.maxSecs;
}

export function recordCeilings({ journal }: Run, options: RunOptions): void {
  if (!ceilingsMoved(journal.state, options)) return;
  journal.append({ kind: "limits", max_cost: options.maxCost, max_secs: options.maxSecs });
}
