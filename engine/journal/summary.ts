// The one summary of a run. The library, `status`, `flow`, the bucket's index and the controller each
// show a view of it. Pure, and runs in a browser too.

import { scoreMargin } from "./loop_state.ts";
import type { Json } from "../../dsl/json.ts";
import { blockedLines } from "./blocked.ts";
import type { Lane, Status } from "./events.ts";
import type { LoopRow } from "./loop_events.ts";
import { awaitsAnswer, type PlanState, taskRows } from "./plan_state.ts";
import { loopStanding, type Standing } from "./standing.ts";
import { keptCommit, planOf, type RunState } from "./state.ts";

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

/** Tasks of a playbook, or iterations of a loop. */
export interface Progress {
  done: number;
  total?: number;
  /** What the run waits for a person to do. */
  needs?: "approval" | "resume" | "answer";
  /** How closely a noisy judge gives the best score. */
  margin?: number;
}

/** Survives `JSON.stringify`. What does not apply to the run's lane is absent or empty. */
export interface RunSummary {
  runId?: string;
  lane?: Lane;
  /** False while the run is live, and if its process died. */
  ended: boolean;
  outcome?: string;
  reason?: string;
  progress: Progress;
  spentUsd: number;
  /** Some turn could not be priced, so `spentUsd` is a lower bound. */
  costUnknown: boolean;
  maxCost?: number;
  /** The workspace, and its commit that holds what the run has kept. Absent without a pack. */
  workspace?: string;
  commit?: string;
  /** A playbook's verdict: no ceiling was hit, and every required task passed or was not taken. */
  valid?: boolean;
  /** The output of the workflow's `result` task, if it passed. */
  result?: Json;
  /** One for each declared task that settled, in dependency order. */
  tasks: TaskSummary[];
  warnings: string[];
  /** A loop's baseline and best, and a row for the baseline and each candidate. */
  standing?: Standing;
  rows: LoopRow[];
}

export function summarize(state: RunState): RunSummary {
  const { start, shutdown, loop } = state;
  const plan = playbookPlan(state);
  const settled = plan ? taskRows(plan) : [];
  const resultRow = plan?.rows.get(plan.admitted.result);
  const needs = neededOfPerson(state);
  const margin = scoreMargin(loop);
  return {
    runId: start?.run_id,
    lane: start?.lane,
    ended: shutdown !== undefined,
    outcome: shutdown?.outcome,
    reason: shutdown?.reason,
    progress: {
      done: plan ? settled.length : loop.iterations,
      total: plan ? plan.admitted.tasks.length : loop.settings?.iterations,
      ...needs && { needs },
      ...margin && { margin },
    },
    spentUsd: state.spent,
    costUnknown: state.costUnknown,
    maxCost: state.maxCost,
    workspace: start?.workspace,
    commit: keptCommit(state),
    valid: shutdown?.valid,
    result: resultRow?.status === "pass" ? resultRow.output : undefined,
    tasks: settled.map((row) => ({
      name: row.task,
      status: row.status,
      attempts: row.attempts,
      costUsd: row.cost_usd,
      costUnknown: row.cost_unknown === true,
      note: row.note,
      output: row.output,
      reusedFrom: row.reused_from,
    })),
    warnings: [...settled.flatMap((row) => row.warning ?? []), ...blockedLines(state.blocked)],
    standing: start?.lane === "scored" ? loopStanding(loop) : undefined,
    rows: loop.rows,
  };
}

function neededOfPerson(state: RunState): Progress["needs"] {
  if (state.shutdown && state.shutdown.outcome !== "waiting") return;
  if (state.loop.approval) return "approval";
  if (state.paused) return "resume";
  if (state.shutdown && playbookPlan(state)?.open.values().some(awaitsAnswer)) return "answer";
}

/** Nothing for a loop, whose plans are its candidates'. */
export function playbookPlan(state: RunState): PlanState | undefined {
  return state.start?.lane === "playbook" ? planOf(state) : undefined;
}
