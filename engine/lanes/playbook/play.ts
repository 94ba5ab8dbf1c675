// Runs a graph once to its verdict: the part that packs and bare plan files share.

import { formatDuration } from "../../../dsl/duration.ts";
import { UserError } from "../../../dsl/errors.ts";
import type { Plan } from "../../../dsl/plan/mod.ts";
import {
  type ExecuteOptions,
  executePlan,
  type Graph,
  verdictOf,
} from "../../runtime/executor/mod.ts";
import { type History, historyEntry, historyInput } from "./history.ts";
import { awaitsAnswer, type RunState } from "../../journal/mod.ts";
import { type RunSummary, summarize } from "../../journal/summary.ts";

export interface PlaybookResult extends RunSummary {
  runId: string;
  valid: boolean;
  /** `finished`, `complete`, `error`, `budget`, `waiting`, or `stopped` if it was interrupted. */
  outcome: string;
  reason: string;
  /** Absent when a plan ran without a pack. */
  stateDir?: string;
  /** The whole fold of the journal, with the rows of instances and rounds. */
  state: RunState;
}

export function playbookResult(state: RunState, stateDir?: string): PlaybookResult {
  const { outcome, reason, valid = false } = state.shutdown!;
  return {
    ...summarize(state),
    runId: state.start!.run_id,
    outcome,
    reason,
    valid,
    stateDir,
    state,
  };
}

export interface PlayOptions extends Pick<ExecuteOptions, "journal" | "runner" | "signal"> {
  history?: History;
  /** Runs once every task has settled, before the run is marked as ended. */
  beforeShutdown?(): Promise<void>;
}

export async function play(graph: Graph, options: PlayOptions): Promise<void> {
  const { journal, history, signal } = options;
  const { start, maxSecs } = journal.state;
  const plan = await executePlan(graph, {
    ...options,
    deadline: maxSecs === undefined ? undefined : start!.ts + maxSecs * 1000,
    reservedInputs: (task) =>
      task.history && history ? { history: historyInput(history, task.history) } : undefined,
  });
  if (signal?.aborted) {
    journal.append({ kind: "shutdown", outcome: "stopped", reason: "interrupted" });
    return;
  }
  const waiting = [...plan.open.values()].filter(awaitsAnswer).map(({ started }) => started.task);
  if (waiting.length > 0) {
    const reason = `waiting for an answer to ${waiting.join(", ")}`;
    return void journal.append({ kind: "shutdown", outcome: "waiting", reason });
  }
  await options.beforeShutdown?.();
  const entry = historyEntry(graph, plan);
  if (entry) journal.append({ kind: "history_entry", entry });
  journal.append({ kind: "shutdown", ...verdictOf(journal.state, plan, graph.truncatedAt) });
}

export function checkCeilings(
  plan: Plan,
  { maxCost, maxSecs }: { maxCost?: number; maxSecs?: number },
): void {
  if (maxCost !== undefined && !(maxCost > 0)) {
    throw new UserError(`--max-cost must be above zero, and is ${maxCost}`);
  }
  const slow = plan.tasks.find(({ timeoutSecs = 0 }) => timeoutSecs > (maxSecs ?? Infinity));
  if (!slow) return;
  throw new UserError(
    `the task "${slow.name}" has a timeout of ${formatDuration(slow.timeoutSecs!)}, above ` +
      `--max-time ${formatDuration(maxSecs!)}; raise the ceiling or shorten the timeout`,
  );
}
