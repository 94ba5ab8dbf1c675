// The next move of a single step: a task, one instance, or one round.

import { LIMITS } from "../../../dsl/plan/limits.ts";
import type { Task } from "../../../dsl/plan/mod.ts";
import { rowName, type Settlement, type StepRef } from "../../journal/events.ts";
import { ceilingAgainst, hasRoomForTurn } from "./budget.ts";
import { isPaid } from "./graph.ts";
import { halted, refusal } from "./joins.ts";
import { blocked, type Step, type View } from "./steps.ts";
import { awaitsAnswer } from "../../journal/plan_state.ts";

const MAX_PARALLEL = 8;

/** Why a step that has not begun will never run, if there is a reason besides the ceilings. */
export function obstacle(view: View, task: Task, ref: StepRef): Settlement | undefined {
  const { truncatedAt, unrunnable } = view.graph;
  if (truncatedAt !== undefined) {
    return {
      status: "truncated",
      note: `${truncatedAt} ${lack(view.graph.tasks.get(truncatedAt)!)}`,
    };
  }
  return halted(view, task) ??
    (unrunnable.has(task.name)
      ? { status: "skipped", note: lack(task) }
      : refusal(view, task, ref));
}

/** Nothing while the step runs, or must wait for a slot or for room in the budget. */
export function advance(view: View, task: Task, ref: StepRef): Step | undefined {
  const open = view.plan.open.get(rowName(ref));
  if (open?.running || open?.edited) return;
  if (open && awaitsAnswer(open)) {
    const settlement = view.plan.completion && task.stage !== "epilogue"
      ? { status: "not_taken" as const, note: "the run completed early" }
      : halted(view, task);
    return settlement && { action: "settle", task, ref, settlement };
  }
  // A step that had begun is seen through, as it would have been without the crash or the retry.
  const settlement = open ? undefined : obstacle(view, task, ref);
  if (settlement) return { action: "settle", task, ref, settlement };

  const ceiling = ceilingAgainst(view, task);
  if (ceiling && open?.lastFailure) {
    const totals = { attempts: open.failedAttempts, cost_usd: open.earlierCost, secs: 0 };
    const settlement = { status: "transport" as const, ...open.lastFailure, ceiling };
    return { action: "settle", task, ref, settlement, totals };
  }
  if (ceiling) return { action: "settle", task, ref, settlement: blocked(ceiling) };

  if (!hasSlot(view, task) || (isPaid(task) && !hasRoomForTurn(view.run))) return;
  return { action: "start", task, ref, attempt: (open?.failedAttempts ?? 0) + 1 };
}

export function hasSlot(view: View, task: Task): boolean {
  let running = 0;
  for (const step of view.plan.open.values()) if (step.running) running++;
  if (task.kind === "call") return running < LIMITS.callInstances;
  // A route touches no files, so its instances need no trees of their own to run side by side.
  return running < (task.isolated || task.kind === "route" ? MAX_PARALLEL : 1);
}

function lack(task: Task): string {
  if (task.needs === "any") return "depends on a task that lacks a capability";
  return task.kind === "route"
    ? "needs a decision model; bind one in CRUCIBLE_INFERENCE"
    : `needs the capability ${JSON.stringify(task.needs)}; grant it with --cap`;
}
