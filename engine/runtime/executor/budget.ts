// The cost and time ceilings, as the scheduler applies them before a step starts.

import type { Task } from "../../../dsl/plan/mod.ts";
import type { Ceiling } from "../../journal/events.ts";
import { addUsd, type RunState } from "../../journal/state.ts";
import { isFree, isPaid } from "./graph.ts";
import type { View } from "./steps.ts";

/** The ceiling that forbids `task` to start. A report always may, so that someone hears of it. */
export function ceilingAgainst(view: View, task: Task): Ceiling | undefined {
  if (task.kind === "report") return;
  const { spent, maxCost = Infinity } = view.run;
  if (spent >= maxCost && (view.inLoop ? isPaid(task) : !isFree(task))) return "budget_ceiling";
  if (view.outOfTime) return "wall_clock_ceiling";
}

/**
 * Whether one more turn fits under the ceiling once each turn in flight has cost as much as the
 * dearest so far. With nothing to go by, the first turn runs alone.
 */
export function hasRoomForTurn({ spent, maxCost, turnEstimate, turnsInFlight }: RunState): boolean {
  if (maxCost === undefined || turnsInFlight.size === 0) return true;
  if (turnEstimate === undefined) return false;
  let committed = spent;
  for (const turn of turnsInFlight) {
    committed = addUsd(committed, Math.max(0, turnEstimate - turn.attemptCost));
  }
  return committed < maxCost;
}

export function overBudget({ spent, maxCost = Infinity }: RunState): boolean {
  return spent > maxCost;
}
