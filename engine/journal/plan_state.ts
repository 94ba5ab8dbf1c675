// The fold of one execution of a graph. Besides the rows it keeps the tasks whose dependencies have
// settled, so that scheduling a step costs the same in a graph of ten tasks or ten thousand.

import type { AgentEvent } from "./agent_events.ts";
import type {
  Ceiling,
  DecisionWait,
  PlanAdmitted,
  Status,
  TaskEdited,
  TaskResult,
  TaskStarted,
  TaskWaiting,
} from "./events.ts";
import type { Json } from "../../dsl/json.ts";

export interface Row extends TaskResult {
  ts: number;
  /** When its first attempt began. Absent if it was settled without running. */
  startedAt?: number;
}

/** A step that has begun and has no row yet. */
export interface OpenStep {
  /** Its latest attempt's start. */
  started: TaskStarted & { ts: number };
  startedAt: number;
  /** False between attempts, and after the process died under it. */
  running: boolean;
  failedAttempts: number;
  lastFailure?: { transport: string; note: string };
  waited: boolean;
  /** What it waits for now, and the answer that ends the wait. */
  waiting?: TaskWaiting;
  answer?: Json;
  gate?: DecisionWait;
  /** Its result, until its edits are merged. */
  edited?: TaskEdited;
  /** Spent by its failed attempts, and by the current one. */
  earlierCost: number;
  attemptCost: number;
  /** What people told a playbook before this turn. Each of its attempts gets it. */
  steering?: string[];
  activity?: AgentEvent;
}

export interface PlanState {
  admitted: PlanAdmitted;
  /** By row name, in the order they settled. */
  rows: Map<string, Row>;
  open: Map<string, OpenStep>;
  /** Tasks with a row or an open step for an instance, a round or themselves. */
  begun: Set<string>;
  /** Positions in `admitted.tasks`, ascending: unsettled, with every dependency settled. */
  ready: number[];
  /** The first required main-graph task that neither passed nor was left untaken. */
  failure?: { task: string; afterCeiling: boolean };
  /** The first such task that no ceiling brought down. Free tasks go on until there is one. */
  halt?: string;
  ceiling?: Ceiling;
  completion?: { task: string; reason?: string };
  /** The latest commit and uncommitted tree that a row recorded. */
  commit?: string;
  tree?: string;
  links: Map<string, { position: number; unsettled: number; dependents: string[] }>;
}

export function isAcceptable(status: Status): boolean {
  return status === "pass" || status === "not_taken";
}

export function awaitsAnswer({ waiting }: OpenStep): boolean {
  return waiting !== undefined && waiting.until === undefined;
}

export function admitPlan(admitted: PlanAdmitted): PlanState {
  const links: PlanState["links"] = new Map();
  const ready: number[] = [];
  admitted.tasks.forEach(({ name, depends_on }, position) => {
    links.set(name, { position, unsettled: depends_on.length, dependents: [] });
    if (depends_on.length === 0) ready.push(position);
  });
  for (const { name, depends_on } of admitted.tasks) {
    for (const dependency of depends_on) links.get(dependency)?.dependents.push(name);
  }
  return { admitted, rows: new Map(), open: new Map(), begun: new Set(), ready, links };
}

export function addRow(plan: PlanState, row: Row): void {
  const repeated = plan.rows.has(row.task);
  plan.rows.set(row.task, row);
  plan.open.delete(row.task);
  plan.begun.add(row.node);
  // Only the time ceiling stops free tasks, so it must not hide behind the other.
  if (plan.ceiling !== "wall_clock_ceiling") plan.ceiling = row.ceiling ?? plan.ceiling;
  plan.commit = row.commit ?? plan.commit;
  plan.tree = row.tree ?? plan.tree;
  if (row.complete) plan.completion ??= { task: row.node, reason: row.complete.reason };

  const link = plan.links.get(row.task);
  if (!link || repeated) return;
  const { required, stage } = plan.admitted.tasks[link.position];
  if (required && stage !== "epilogue" && !isAcceptable(row.status)) {
    plan.failure ??= { task: row.task, afterCeiling: plan.ceiling !== undefined };
    if (!plan.ceiling || !(row.ceiling || row.status === "blocked")) plan.halt ??= row.task;
  }
  const index = lowerBound(plan.ready, link.position);
  if (plan.ready[index] === link.position) plan.ready.splice(index, 1);
  for (const name of link.dependents) {
    const dependent = plan.links.get(name)!;
    if (--dependent.unsettled > 0 || plan.rows.has(name)) continue;
    plan.ready.splice(lowerBound(plan.ready, dependent.position), 0, dependent.position);
  }
}

/** The same plan as if the named rows had never been written. */
export function withoutRows(plan: PlanState, names: string[]): PlanState {
  const dropped = new Set(names);
  const rebuilt = admitPlan(plan.admitted);
  for (const row of plan.rows.values()) if (!dropped.has(row.task)) addRow(rebuilt, row);
  return rebuilt;
}

/** One row for each declared task that has one, in scheduled order. */
export function taskRows(plan: PlanState): Row[] {
  return plan.admitted.tasks.flatMap(({ name }) => plan.rows.get(name) ?? []);
}

function lowerBound(sorted: number[], value: number): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (sorted[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}
