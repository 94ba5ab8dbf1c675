// Readings of rows that fan-outs, revise loops and the driver share.

import { fieldOf } from "../../../dsl/json.ts";
import type { Task } from "../../../dsl/plan/mod.ts";
import type { Settlement } from "../../journal/events.ts";
import type { Row } from "../../journal/plan_state.ts";
import { addUsd } from "../../journal/state.ts";
import type { Graph } from "./graph.ts";
import type { Totals } from "./steps.ts";

/** The request to end a playbook early that a passing output makes, if it makes one. */
export function completionOf(graph: Graph, task: Task, result: Settlement): Settlement["complete"] {
  if (graph.plan.type !== "playbook" || task.stage === "epilogue") return;
  if (result.status !== "pass" || fieldOf(result.output, "complete") !== true) return;
  const reason = fieldOf(result.output, "reason");
  return typeof reason === "string" && reason ? { reason } : {};
}

export function totalsOf(rows: Row[]): Totals {
  return {
    attempts: Math.max(0, ...rows.map((row) => row.attempts)),
    cost_usd: rows.reduce((sum, row) => addUsd(sum, row.cost_usd), 0),
    secs: Math.round(rows.reduce((sum, row) => sum + row.secs, 0) * 1000) / 1000,
  };
}
