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
