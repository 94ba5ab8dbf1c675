// The one reducer. Resume, rerun, every view and the controller read this same fold of the events.
// It is pure and runs in a browser too.

import type { Blocked } from "./blocked.ts";
import type {
  HistoryEntry,
  JournalEvent,
  PlanId,
  RerunPlan,
  RunStarted,
  Shutdown,
  StepId,
  TaskEdited,
  TaskResult,
  TaskRetry,
  TaskStarted,
  TaskWaiting,
} from "./events.ts";
import { type Clock, tick } from "./clock.ts";
import { reduceLoop } from "./loop_reducer.ts";
import { emptyLoopState, isKept, type LoopState } from "./loop_state.ts";
import {
  addRow,
  admitPlan,
  awaitsAnswer,
  type OpenStep,
  type PlanState,
  withoutRows,
} from "./plan_state.ts";

export interface RunState {
  start?: RunStarted & { ts: number };
  /** The ceilings now in force. */
  maxCost?: number;
  maxSecs?: number;
  /** Read with `planOf`. */
  plans: Map<string, PlanState>;
  loop: LoopState;
  clock: Clock;
  /** The keys of the inputs that have been taken in or turned down. */
  inputs: Set<string>;
  /** For a loop's next iteration, or a playbook's next turn. */
  steering: string[];
  paused: boolean;
  /** It has been told to end at its next checkpoint. */
  finishing: boolean;
  spent: number;
  /** Some turn's cost could not be priced, so `spent` is a lower bound. */
  costUnknown: boolean;
  /** The dearest finished turn so far: what a turn in flight is expected to cost. */
  turnEstimate?: number;
  turnsInFlight: Set<OpenStep>;
  /** Finished turns in each conversation. */
  sessions: Map<string, number>;
  /** By row name: where each call's run is, and how much of its spend is in `spent`. */
  calls: Map<string, { handle: string; spent: number }>;
  /** Writes made so far, by output kind. */
  outputs: Map<string, number>;
  notes: string[];
  /** What the sandbox refused. */
  blocked: Blocked[];
  historyEntry?: HistoryEntry;
  rerun?: RerunPlan;
  resumes: number;
  /** Absent while the run is live, and if its process died. */
  shutdown?: Shutdown & { ts: number };
  /** The time of the latest event. */
  updatedAt: number;
}

export const PLAYBOOK: PlanId = { iter: 0, candidate: 0 };

export function emptyState(): RunState {
  return {
    plans: new Map(),
    loop: emptyLoopState(),
    clock: { elapsedMs: 0 },
    inputs: new Set(),
    steering: [],
    paused: false,
    finishing: false,
    spent: 0,
    costUnknown: false,
    turnsInFlight: new Set(),
    sessions: new Map(),
    calls: new Map(),
    outputs: new Map(),
    notes: [],
    blocked: [],
    resumes: 0,
    updatedAt: 0,
  };
}

export function fold(events: Iterable<JournalEvent>): RunState {
  const state = emptyState();
  for (const event of events) reduce(state, event);
  return state;
}

export function planOf(state: RunState, id: Partial<PlanId> = PLAYBOOK): PlanState | undefined {
  return state.plans.get(planKey(id));
}

/** The commit that holds what the run has kept so far. */
export function keptCommit(state: RunState): string | undefined {
  return state.loop.head ?? planOf(state)?.commit ?? state.start?.base;
}

/** To a billionth of a dollar, so that binary fractions push no sum over a ceiling it only meets. */
export function roundUsd(usd: number): number {
  return Math.round(usd * 1e9) / 1e9;
}

export function addUsd(a: number, b: number): number {
  return roundUsd(a + b);
}

/** Applies one event in place. Kinds it does not know are skipped. */
export function reduce(state: RunState, event: JournalEvent): void {
  state.updatedAt = event.ts ?? state.updatedAt;
  tick(state, event);
  switch (event.kind) {
    case "run_started":
    case "limits":
      if (event.kind === "run_started") state.start = event;
      state.maxCost = event.max_cost;
      state.maxSecs = event.max_secs;
      break;
    case "plan_admitted":
      state.plans.set(planKey(event), admitPlan(event));
      break;
    case "reopened": {
      const plan = planOf(state, event);
      if (plan) state.plans.set(planKey(event), withoutRows(plan, event.tasks));
      break;
    }
    case "rebuilt": {
      const { manifest, workspace, commits } = event;
      const { start } = state;
      if (start) state.start = { ...start, manifest, workspace, base: commits[start.base!] };
      const plan = planOf(state, event);
      for (const holder of plan ? [plan, ...plan.rows.values()] : []) {
        holder.commit &&= commits[holder.commit];
      }
      break;
    }
    case "task_started":
      startAttempt(state, event);
      break;
    case "task_retry":
      failAttempt(state, event);
      break;
    case "task_waiting":
      startWait(state, event);
      break;
    case "task_waited": {
      const step = openStep(state, event);
      if (step) step.waiting = undefined;
      break;
    }
    case "task_answered": {
      const step = openStep(state, event);
      if (step && (step.gate || awaitsAnswer(step))) step.answer = event.answer;
      break;
    }
    case "decision_wait": {
      const step = openStep(state, event);
      if (step) step.gate = event;
      break;
    }
    case "call_dispatched":
      state.calls.set(event.task, {
        spent: 0,
        ...state.calls.get(event.task),
        handle: event.handle,
      });
      break;
    case "task_edited": {
      const step = endAttempt(state, event);
      if (step) [step.edited, step.running] = [event, false];
      break;
    }
    case "task_result":
      settle(state, event);
      break;
    case "spend": {
      state.spent = addUsd(state.spent, event.usd);
      const step = openStep(state, event);
      if (step) step.attemptCost = addUsd(step.attemptCost, event.usd);
      const call = state.calls.get(event.task ?? "");
      if (call) call.spent = addUsd(call.spent, event.usd);
      break;
    }
    case "agent": {
      const step = openStep(state, event);
      if (step && event.event.kind !== "tokens") step.activity = event.event;
      break;
    }
    case "output_written":
      state.outputs.set(event.output_kind, (state.outputs.get(event.output_kind) ?? 0) + 1);
      break;
    case "rerun":
      state.rerun = event;
      break;
    case "note":
      state.notes.push(event.msg);
      if (event.key) state.inputs.add(event.key);
      break;
    case "blocked":
      state.blocked.push({ what: event.what, allow: event.allow });
      break;
    case "history_entry":
      state.historyEntry = event.entry;
      break;
    case "input":
      state.inputs.add(event.key);
      if (event.input === "stop") state.finishing = true;
      if (event.input === "steer") state.steering.push(event.text);
      if (["pause", "resume"].includes(event.input)) state.paused = event.input === "pause";
      break;
    case "recovery":
      if (!event.unattended) state.paused = state.finishing = false;
      state.resumes++;
      planOf(state)?.open.forEach((step) => step.waiting?.elsewhere && (step.answer = null));
      if (event.unattended) countQuotaWaits(state, event.ts);
      state.shutdown = undefined;
      interruptAll(state);
      break;
    case "shutdown":
      state.shutdown = event;
      interruptAll(state);
      break;
  }
  reduceLoop(state.loop, event, state.steering);
}

function planKey({ iter = 0, candidate = 0 }: Partial<PlanId>): string {
  return `${iter}/${candidate}`;
}

function openStep(state: RunState, id: Partial<StepId>): OpenStep | undefined {
  return id.task === undefined ? undefined : planOf(state, id)?.open.get(id.task);
}

function startAttempt(state: RunState, event: TaskStarted & { ts: number }): void {
  const plan = planOf(state, event);
  if (!plan) return;
  const earlier = plan.open.get(event.task) ??
    { startedAt: event.ts, failedAttempts: 0, waited: false, earlierCost: 0 };
  const step: OpenStep = {
    ...earlier,
    started: event,
    running: true,
    waiting: undefined,
    attemptCost: 0,
  };
  plan.open.set(event.task, step);
  plan.begun.add(event.node);
  if (!event.paid) return;
  state.turnsInFlight.add(step);
  const { kind } = plan.admitted.tasks[plan.links.get(event.node)?.position ?? -1] ?? {};
  if (state.start?.lane !== "playbook" || kind === "call") return;
  step.steering = [...step.steering ?? [], ...state.steering.splice(0)];
}

/** A wait for a quota keeps the step's slot, so that no other turn runs into the same quota. */
function startWait(state: RunState, event: TaskWaiting): void {
  const step = openStep(state, event);
  if (!step) return;
  step.waiting = event;
  if (!awaitsAnswer(step)) return;
  state.turnsInFlight.delete(step);
  step.running = false;
  if (!step.gate) step.answer = undefined;
}

function failAttempt(state: RunState, event: TaskRetry): void {
  const step = openStep(state, event);
  if (!step) return;
  state.turnsInFlight.delete(step);
  step.running = false;
  step.waiting = undefined;
  step.failedAttempts = event.attempt;
  step.lastFailure = { transport: event.transport, note: event.note };
  step.waited ||= event.waited === true;
  step.earlierCost = addUsd(step.earlierCost, step.attemptCost);
  step.attemptCost = 0;
}

function settle(state: RunState, event: TaskResult & { ts: number }): void {
  const plan = planOf(state, event);
  if (!plan) return;
  const step = endAttempt(state, event);
  addRow(plan, { ...event, node: event.node ?? event.task, startedAt: step?.startedAt });
}

function endAttempt(state: RunState, event: TaskResult | TaskEdited): OpenStep | undefined {
  const step = openStep(state, event);
  // A turn that failed before spending anything says nothing about what the next will cost.
  if (step && state.turnsInFlight.delete(step) && (event.status === "pass" || step.attemptCost)) {
    state.turnEstimate = Math.max(state.turnEstimate ?? 0, step.attemptCost);
  }
  if (event.agent?.session !== undefined) {
    state.sessions.set(event.agent.session, event.agent.turns ?? 0);
  }
  state.costUnknown ||= event.cost_unknown === true;
  return step;
}

/** A step waits for a quota once, with a process or without, or a run could be woken for ever. */
function countQuotaWaits({ plans }: RunState, now: number): void {
  for (const step of plans.values().flatMap(({ open }) => open.values())) {
    step.waited ||= (step.waiting?.until ?? Infinity) <= now;
  }
}

function interruptAll(state: RunState): void {
  state.turnsInFlight.clear();
  for (const plan of state.plans.values()) {
    for (const step of plan.open.values()) step.running = false;
  }
}

/** The plans of a loop's candidates that have begun and can still get a row. */
export function undecidedPlans(state: RunState): PlanState[] {
  const { current, moves } = state.loop;
  const isOpen = ({ iter, candidate }: PlanId) =>
    iter === current?.iter && current.candidates.includes(candidate);
  const open = current && !current.rows.values().some(isKept)
    ? current.candidates.filter((candidate) => !current.rows.has(candidate))
    : [];
  return [
    ...open.map((candidate) => ({ iter: current!.iter, candidate })),
    ...moves.filter((move) => !isOpen(move)),
  ]
    .flatMap((id) => planOf(state, id) ?? []);
}
