// Runs a graph once to its verdict: the part that packs and bare plan files share.

import { formatDuration } from "../../../dsl/duration.ts";
import { UserError } from "../../../dsl/errors.ts";
import { isGate, type Plan, type Task } from "../../../dsl/plan/mod.ts";
import {
  type ExecuteOptions,
  executePlan,
  type Graph,
  isPaid,
  planVerdict,
} from "../../runtime/executor/mod.ts";
import { clip } from "../../base/text/format.ts";
import { openGates } from "../../journal/gates.ts";
import { runDeadline } from "../../journal/clock.ts";
import { type Inbox, INTERRUPTED, STOP_REQUESTED } from "../../runtime/run/mod.ts";
import { type History, historyEntry, historyInput } from "./history.ts";
import { awaitsAnswer, type RunState, type Shutdown } from "../../journal/mod.ts";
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
  /** Absent when a plan runs without a pack. */
  inbox?: Inbox;
  /** Runs once no task can go further, before the run is marked as ended. */
  beforeShutdown?(): Promise<void>;
}

export async function play(graph: Graph, options: PlayOptions): Promise<void> {
  const { journal, inbox, signal } = options;
  const ending: Omit<Shutdown, "kind"> = await runToEnd(graph, options).catch((error) => {
    if (error !== signal?.reason || (inbox && !inbox.interruption)) throw error;
    return inbox?.interruption ?? INTERRUPTED;
  });
  // An answer that comes from now on is left to wake the run.
  inbox?.[Symbol.dispose]();
  // A controller's run may be rerun from where it was cancelled.
  if (ending.outcome !== "stopped" || journal.state.start?.run_name) {
    await options.beforeShutdown?.();
  }
  if (inbox) inbox.end(ending);
  else journal.append({ kind: "shutdown", ...ending });
}

async function runToEnd(graph: Graph, options: PlayOptions): Promise<Omit<Shutdown, "kind">> {
  const { journal, journal: { state }, history, inbox, signal } = options;
  let held = false;
  const hold = (task: Task) => {
    if (isPaid(task)) inbox?.takeSteerFile();
    return held = state.paused || inbox?.stopRequested === true;
  };
  const plan = await executePlan(graph, {
    ...options,
    hold,
    deadline: () => runDeadline(state, journal.now()),
    reservedInputs: (task) =>
      task.history && history ? { history: historyInput(history, task.history) } : undefined,
  });
  signal?.throwIfAborted();
  if (held && plan.ready.length > 0) {
    if (inbox!.stopRequested) return STOP_REQUESTED;
    await inbox!.hold();
    return await runToEnd(graph, options);
  }
  inbox?.drain();
  const waiting = [...plan.open.values()].filter(awaitsAnswer);
  if (waiting.some(({ answer }) => answer !== undefined)) return await runToEnd(graph, options);
  if (waiting.length > 0) {
    if (inbox?.stopRequested) return STOP_REQUESTED;
    const names = clip(waiting.map(({ started }) => started.task).join(", "), 300);
    const expiries = openGates(state).flatMap(({ expires_at }) => expires_at ?? []).sort();
    const until = expiries.length > 0 ? Date.parse(expiries[0]) : undefined;
    return { outcome: "waiting", reason: `waiting for an answer to ${names}`, until };
  }
  const entry = historyEntry(graph, plan);
  if (entry) journal.append({ kind: "history_entry", entry });
  return planVerdict(state, plan, graph.truncatedAt);
}

export function checkCeilings(
  plan: Plan,
  { maxCost, maxSecs }: { maxCost?: number; maxSecs?: number },
): void {
  if (maxCost !== undefined && !(maxCost > 0)) {
    throw new UserError(`--max-cost must be above zero, and is ${maxCost}`);
  }
  const slow = plan.tasks.find((task) =>
    !isGate(task) && (task.timeoutSecs ?? 0) > (maxSecs ?? Infinity)
  );
  if (!slow) return;
  throw new UserError(
    `the task "${slow.name}" has a timeout of ${formatDuration(slow.timeoutSecs!)}, above ` +
      `--max-time ${formatDuration(maxSecs!)}; raise the ceiling or shorten the timeout`,
  );
}
