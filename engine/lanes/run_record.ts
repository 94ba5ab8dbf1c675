// A recorded run as the library hands it out: a summary in plain data, beside the whole fold.

import type { Json } from "../../dsl/json.ts";
import { keptCommit, type Lane, planOf, readRun, type RunState } from "../journal/mod.ts";
import type { LoopRow } from "../journal/loop_events.ts";
import { playbookResult, type TaskSummary } from "./playbook/result.ts";
import { type Standing, standingOf } from "../journal/standing.ts";

/** Survives `JSON.stringify`. What does not apply to the run's lane is absent or empty. */
export interface RunSummary {
  runId?: string;
  lane?: Lane;
  /** False while the run is live, and if its process died. */
  ended: boolean;
  outcome?: string;
  reason?: string;
  spentUsd: number;
  /** Some turn could not be priced, so `spentUsd` is a lower bound. */
  costUnknown: boolean;
  /** The workspace's commit that holds what the run has kept. */
  commit?: string;
  /** A playbook's verdict, the output of its `result` task, and its tasks that have settled. */
  valid?: boolean;
  result?: Json;
  tasks: TaskSummary[];
  /** A loop's baseline and best, and a row for the baseline and each candidate. */
  standing?: Standing;
  rows: LoopRow[];
}

export interface RunRecord {
  summary: RunSummary;
  /** The fold of the journal, which `onEvent` is given too. */
  state: RunState;
}

/** Reads the run in a state folder, or in a journal file. It may still be running. */
export function readRecord(path: string): RunRecord {
  const state = readRun(path);
  const { start, shutdown, loop } = state;
  const ending = shutdown ?? { kind: "shutdown", outcome: "", reason: "" };
  const playbook = start?.lane === "playbook" && planOf(state)
    ? playbookResult({ ...state, shutdown: ending })
    : undefined;
  const summary = {
    runId: start?.run_id,
    lane: start?.lane,
    ended: shutdown !== undefined,
    outcome: shutdown?.outcome,
    reason: shutdown?.reason,
    spentUsd: state.spent,
    costUnknown: state.costUnknown,
    commit: keptCommit(state),
    valid: shutdown?.valid,
    result: playbook?.result,
    tasks: playbook?.tasks ?? [],
    standing: start?.lane === "scored" ? standingOf(loop) : undefined,
    rows: loop.rows,
  };
  return { summary, state };
}
