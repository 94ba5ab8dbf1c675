import type { Json } from "../../../dsl/json.ts";
import { warningsOf } from "../../runtime/executor/mod.ts";
import { keptCommit, planOf, type RunState, type Status, taskRows } from "../../journal/mod.ts";

export interface TaskSummary {
  name: string;
  status: Status;
  attempts: number;
  costUsd: number;
  costUnknown: boolean;
  note: string;
  output?: Json;
  /** The run it was taken over from. */
  reusedFrom?: string;
}

export interface PlaybookResult {
  runId: string;
  /** No ceiling was hit, and every required task passed or was not taken. */
  valid: boolean;
  /** `finished`, `complete`, `error`, `budget`, or `stopped` if it was interrupted. */
  outcome: string;
  reason: string;
  /** The output of the workflow's `result` task, if it passed. */
  result?: Json;
  /** One for each declared task that settled, in dependency order. */
  tasks: TaskSummary[];
  spentUsd: number;
  /** Some turn could not be priced, so `spentUsd` is a lower bound. */
  costUnknown: boolean;
  maxCost?: number;
  warnings: string[];
  /** These three are absent when a plan ran without a pack. */
  stateDir?: string;
  workspace?: string;
  commit?: string;
  /** The whole fold of the journal, with the rows of instances and rounds. */
  state: RunState;
}

export function playbookResult(state: RunState, stateDir?: string): PlaybookResult {
  const plan = planOf(state)!;
  const { outcome, reason, valid = false } = state.shutdown!;
  const resultRow = plan.rows.get(plan.admitted.result);
  return {
    runId: state.start!.run_id,
    valid,
    outcome,
    reason,
    result: resultRow?.status === "pass" ? resultRow.output : undefined,
    tasks: taskRows(plan).map((row) => ({
      name: row.task,
      status: row.status,
      attempts: row.attempts,
      costUsd: row.cost_usd,
      costUnknown: row.cost_unknown === true,
      note: row.note,
      output: row.output,
      reusedFrom: row.reused_from,
    })),
    spentUsd: state.spent,
    costUnknown: state.costUnknown,
    maxCost: state.maxCost,
    warnings: warningsOf(plan),
    stateDir,
    workspace: state.start!.workspace,
    commit: keptCommit(state),
    state,
  };
}
