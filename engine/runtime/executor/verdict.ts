// How a plan ended.

import type { PlanState } from "../../journal/plan_state.ts";
import type { RunState } from "../../journal/state.ts";
import { overBudget } from "./budget.ts";

export interface Verdict {
  valid: boolean;
  outcome: "finished" | "complete" | "error" | "budget";
  reason: string;
}

/** The verdict on the rows so far. An epilogue reads it before its own rows exist. */
export function planVerdict(run: RunState, plan: PlanState, truncatedAt?: string): Verdict {
  const { failure, completion } = plan;
  const invalid = (outcome: Verdict["outcome"], reason: string) => ({
    valid: false,
    outcome,
    reason,
  });
  if (truncatedAt !== undefined) return invalid("error", `truncated at ${truncatedAt}`);
  if (failure && !failure.afterCeiling) {
    return invalid("error", `short-circuited at ${failure.task}`);
  }
  if (plan.ceiling === "wall_clock_ceiling") return invalid("budget", "wall-clock ceiling reached");
  if (plan.ceiling || overBudget(run)) return invalid("budget", "budget exceeded");

  const reason = completion
    ? `completed early by ${completion.task}${completion.reason ? `: ${completion.reason}` : ""}`
    : "completed";
  if (hasUndeliveredReport(plan)) return invalid("error", reason);
  return { valid: true, outcome: completion ? "complete" : "finished", reason };
}

function hasUndeliveredReport(plan: PlanState): boolean {
  return plan.admitted.tasks.some(({ name, kind, required }) =>
    kind === "report" && required && (plan.rows.get(name)?.status ?? "pass") !== "pass"
  );
}

/** These cost nothing, and ran on what there was when the ceiling fell. */
const COLLECTING = ["command", "evaluate", "top_k", "route"];

/** The rows that a ceiling caused, or that were drawn from those: a higher ceiling undoes them. */
export function rowsToReopen(plan: PlanState): string[] {
  const rows = [...plan.rows.values()];
  const first = rows.findIndex((row) => row.ceiling);
  return rows.filter((row, index) =>
    row.ceiling || row.task_kind === "report" ||
    (first >= 0 && index > first &&
      (row.startedAt === undefined || COLLECTING.includes(row.task_kind)))
  ).map((row) => row.task);
}
