// One execution of a graph, with instances and rounds folded under their tasks.

import { fieldOf, pick } from "../../../dsl/json.ts";
import type { AgentEvent } from "../../journal/agent_events.ts";
import type { PlanId, StepId } from "../../journal/events.ts";
import type { OpenStep, PlanState, Row } from "../../journal/plan_state.ts";
import type { FlowGraph, FlowStep, FlowTask, StepEvidence, TaskShape } from "./types.ts";

export interface GraphOptions {
  /** A process is running it. Otherwise a step that began and has no result was interrupted. */
  live?: boolean;
  evidence?(step: StepId): StepEvidence;
}

export function buildGraph(plan: PlanState, { live, evidence }: GraphOptions = {}): FlowGraph {
  const { iter, candidate, tasks } = plan.admitted;
  const steps = [
    ...plan.rows.values().map((row) => ({ ...settled(row), ...evidence?.(row) })),
    ...plan.open.values().map((step) => ({ ...begun(step, live), ...evidence?.(step.started) })),
  ];
  const byNode = Map.groupBy(steps, ({ node }) => node);
  const folded = tasks.map((task): FlowTask => {
    const all = byNode.get(task.name) ?? [];
    const parts = all.filter(({ name }) => name !== task.name);
    const own = all.find(({ name }) => name === task.name) ??
      unsettled({ iter, candidate }, task.name, parts, live);
    const order = new Map(plan.rows.get(task.name)?.keys?.map((key, at) => [key, at]));
    parts.sort((a, b) => (order.get(a.key!) ?? 0) - (order.get(b.key!) ?? 0));
    const started_at = parts.reduce(earliest, own.started_at);
    const instances = countInstances(task, plan);
    return { ...own, ...pickShape(task), started_at, steps: parts, instances };
  });
  return { iter, candidate, tasks: folded };
}

/** Tasks that have not run, to draw a plan. */
export function plannedTasks(tasks: TaskShape[]): FlowTask[] {
  const plan = { iter: 0, candidate: 0 };
  return tasks.map((task) => ({
    ...unsettled(plan, task.name, []),
    ...pickShape(task),
    steps: [],
  }));
}

export function stepId({ iter, candidate }: PlanId, name: string): string {
  return `task-${iter}.${candidate}-${encodeURIComponent(name.toWellFormed())}`;
}

function pickShape(task: TaskShape): TaskShape {
  const { name, depends_on, required, stage, when = "", over = "", revise = [], loop, again } =
    task;
  const kind = task.kind.replace(/^engine_.*/, "engine");
  return {
    name,
    kind,
    depends_on,
    when,
    over,
    revise,
    ...again && { loop, again },
    required,
    stage,
  };
}

function identity(
  step: StepId,
): Pick<FlowStep, keyof PlanId | "id" | "name" | "node" | "key" | "round"> {
  const { iter, candidate, task, node, key, round } = step;
  return { id: stepId(step, task), name: task, iter, candidate, node, key, round };
}

function settled(row: Row): FlowStep {
  return {
    ...identity(row),
    ...pick(row, ["status", "note", "attempts", "cost_usd", "cost_unknown"]),
    ...pick(row, ["output", "files", "links", "agent", "warning", "reused_from"]),
    started_at: row.startedAt,
    ended_at: row.ts,
  };
}

function begun(step: OpenStep, live?: boolean): FlowStep {
  return {
    ...identity(step.started),
    status: step.waiting
      ? "waiting"
      : !live
      ? "interrupted"
      : step.running || step.edited
      ? "running"
      : "retrying",
    note: (step.waiting ?? step.lastFailure)?.note ?? "",
    attempts: step.started.attempt,
    cost_usd: step.earlierCost + step.attemptCost,
    started_at: step.startedAt,
    activity: step.activity && describeActivity(step.activity),
  };
}

function unsettled(plan: PlanId, name: string, parts: FlowStep[], live?: boolean): FlowStep {
  return {
    ...identity({ ...plan, task: name, node: name }),
    status: parts.length === 0
      ? "pending"
      : parts.some(({ status }) => status === "waiting")
      ? "waiting"
      : live
      ? "running"
      : "interrupted",
    note: "",
    attempts: 0,
    cost_usd: parts.reduce((sum, { cost_usd }) => sum + cost_usd, 0),
  };
}

function earliest(time: number | undefined, { started_at }: FlowStep): number | undefined {
  return started_at === undefined ? time : Math.min(time ?? Infinity, started_at);
}

function countInstances(
  { name, over, depends_on }: TaskShape,
  plan: PlanState,
): number | undefined {
  const source = over && depends_on.find((task) => over.startsWith(`${task}.`));
  const items = plan.rows.get(name)?.keys ??
    (source && fieldOf(plan.rows.get(source)?.output, over.slice(source.length + 1)));
  return Array.isArray(items) ? items.length : undefined;
}

function describeActivity(event: AgentEvent): string | undefined {
  if (event.kind === "tool") return `${event.name} ${event.summary}`;
  if (event.kind === "thinking") return "thinking";
  if (event.kind === "retry" || event.kind === "error") return event.message;
  return "text" in event && typeof event.text === "string" ? event.text : undefined;
}
