// What the scheduler reads and what it answers.

import type { Task } from "../../../dsl/plan/mod.ts";
import type { BlockReason, Edits, Settlement, StepRef, TaskResult } from "../../journal/events.ts";
import type { PlanState, Row } from "../../journal/plan_state.ts";
import { addUsd, type RunState } from "../../journal/state.ts";
import type { Graph } from "./graph.ts";
import { fieldOf } from "../../../dsl/json.ts";

export interface View {
  graph: Graph;
  run: RunState;
  plan: PlanState;
  /** The run's time ceiling has passed. */
  outOfTime: boolean;
  /** A research loop's iteration, where a ceiling that was hit stops nothing by itself. */
  inLoop: boolean;
}

export interface Start {
  action: "start";
  task: Task;
  ref: StepRef;
  attempt: number;
}

export type Totals = Pick<TaskResult, "attempts" | "cost_usd" | "secs">;

/** A row that needs no work: a refusal, an untaken branch, or the sum of instances or rounds. */
export interface Settle {
  action: "settle";
  task: Task;
  ref: StepRef;
  settlement: Settlement;
  totals?: Totals;
  /** Take a draft that was never accepted out of the tree, back to this commit or the run's base. */
  rollBack?: { to?: string };
  /** Bring edits from a private tree into the workspace, or only keep them if not `accepted`. */
  merge?: { edits: Edits; accepted: boolean };
}

export type Step = Start | Settle;

const BLOCK_NOTES: Record<BlockReason, (task?: string) => string> = {
  dependency_did_not_pass: (task) => task ? `${task} did not pass` : "no dependency passed",
  required_task_failed: (task) => `required task ${task} did not pass`,
  budget_ceiling: () => "the cost ceiling was reached",
  wall_clock_ceiling: () => "the time ceiling was reached",
  staging_refused: () => "its input files could not be staged",
};

export function blocked(reason: BlockReason, task?: string): Settlement {
  const ceiling = reason === "budget_ceiling" || reason === "wall_clock_ceiling"
    ? reason
    : undefined;
  return { status: "blocked", note: BLOCK_NOTES[reason](task), blocked: { reason, task }, ceiling };
}

/** The request to end a playbook early that a passing output makes, if it makes one. */
export function earlyCompletion(
  graph: Graph,
  task: Task,
  result: Settlement,
): Settlement["complete"] {
  if (graph.plan.type !== "playbook" || task.stage === "epilogue") return;
  if (result.status !== "pass" || fieldOf(result.output, "complete") !== true) return;
  const reason = fieldOf(result.output, "reason");
  return typeof reason === "string" && reason ? { reason } : {};
}

export function isIdle({ plan }: View): boolean {
  return !plan.open.values().some(({ running }) => running);
}

export function sumRows(rows: Row[]): Totals {
  return {
    attempts: Math.max(0, ...rows.map((row) => row.attempts)),
    cost_usd: rows.reduce((sum, row) => addUsd(sum, row.cost_usd), 0),
    secs: Math.round(rows.reduce((sum, row) => sum + row.secs, 0) * 1000) / 1000,
  };
}
