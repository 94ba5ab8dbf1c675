import { planOf, type RunState } from "../../journal/state.ts";
import { taskRows } from "../../journal/plan_state.ts";
import type { Report } from "./protocol.ts";

/** Where a run stands, for lists that cannot fold its journal. */
export function standing(state: RunState): Pick<Report, "cost_usd" | "best_score" | "progress"> {
  const { loop, spent: cost_usd } = state;
  if (state.start?.lane === "playbook") {
    const plan = planOf(state);
    const done = plan ? taskRows(plan).length : 0;
    return { cost_usd, best_score: null, progress: { done, total: plan?.admitted.tasks.length } };
  }
  const waitsFor = loop.approval ? "approval" : loop.paused ? "resume" : undefined;
  const needs = state.shutdown ? undefined : waitsFor;
  const progress = { done: loop.iterations, total: loop.settings?.iterations, needs } as const;
  return { cost_usd, best_score: loop.best?.score ?? null, progress };
}
