// One attempt, from its start in the journal to its row or its retry.

import { setTimeout as sleep } from "node:timers/promises";
import type { JsonObject } from "../../../dsl/json.ts";
import { isGate, type Task } from "../../../dsl/plan/mod.ts";
import { asleepMs } from "../../base/awake.ts";
import {
  type Ceiling,
  type EventBody,
  type PlanId,
  rowName,
  type StepId,
  type TaskResult,
} from "../../journal/events.ts";
import type { Journal } from "../../journal/log.ts";
import { addUsd } from "../../journal/state.ts";
import { journalKind } from "./admission.ts";
import { overBudget } from "./budget.ts";
import { isPaid } from "./graph.ts";
import { inputFiles, privateEdits, stepInputs } from "./inputs.ts";
import { earlyCompletion, type Start, type View } from "./steps.ts";
import { type Job, type Outcome, OVER_BUDGET, type Runner } from "./runner.ts";

export const MAX_ATTEMPTS = 3;
const FIRST_BACKOFF_MS = 500;
/** The longest quota is a week's. */
const MAX_QUOTA_WAIT_MS = 8 * 24 * 3600_000;
const TIMER_SLACK_MS = 10;
/** A turn's last usage report comes just before its result; ending it then would waste the turn. */
const OVER_BUDGET_GRACE_MS = 250;

export interface AttemptContext {
  journal: Journal;
  runner: Runner;
  id: PlanId;
  /** When the time ceiling falls. It moves on while the run waits. */
  deadline?(): number | undefined;
  reservedInputs?(task: Task): JsonObject | undefined;
  /** Replaces the real pause between attempts. */
  wait?(ms: number, signal: AbortSignal): Promise<void>;
  /** Stops the whole plan with an error that a callback could not throw. */
  fail(error: unknown): void;
  signal: AbortSignal;
}

/** Journals the start before it first yields, so the scheduler never starts a step twice. */
export async function runAttempt(view: View, start: Start, context: AttemptContext): Promise<void> {
  const { journal, signal } = context;
  const { task, ref, attempt } = start;
  const id: StepId = { task: rowName(ref), ...ref, ...context.id };
  journal.append({ kind: "task_started", ...id, attempt, paid: isPaid(task) || undefined });
  const open = view.plan.open.get(id.task)!;
  const began = journal.now();

  const meter = meterTurn(id, context);
  const asleep = asleepMs();
  const slept = () => asleepMs() - asleep;
  const reserved = context.reservedInputs?.(task);
  const loop = view.graph.loops.get(task.name);
  const outcome = await context.runner.attempt({
    task,
    id,
    attempt,
    inputs: Object.assign(stepInputs(view, task, ref), reserved),
    files: inputFiles(view, task, ref),
    answer: open.answer,
    steering: open.steering,
    edits: loop && privateEdits(view, loop, ref.key),
    plan: view.plan,
    // A sleep puts off the task's own limit, though not the run's ceiling.
    get deadline() {
      const own = began + slept() + (isGate(task) ? Infinity : task.timeoutSecs ?? Infinity) * 1e3;
      const deadline = Math.min(context.deadline?.() ?? Infinity, own);
      return deadline < Infinity ? deadline : undefined;
    },
    ...meter.job,
  }).finally(meter.stop);

  const {
    timedOut,
    aborted,
    waits,
    final: _final,
    retryAfterMs: _after,
    retryAt: _at,
    ...settlement
  } = outcome;
  // Interrupted work gets no row, and runs again on resume. A signal may reach a child first.
  if (signal.aborted && (aborted || outcome.status !== "pass")) return;
  if (waits) {
    const elsewhere = waits === "elsewhere" || undefined;
    return void journal.append({ kind: "task_waiting", ...id, note: outcome.note, elsewhere });
  }

  const pause = retryPause(outcome, attempt, open.waited, context);
  if (pause !== undefined) return await retry(id, attempt, outcome, pause, context);

  let ceiling: Ceiling | undefined;
  if (aborted) ceiling = "budget_ceiling";
  else if (timedOut && journal.now() + TIMER_SLACK_MS >= (context.deadline?.() ?? Infinity)) {
    ceiling = "wall_clock_ceiling";
  }
  const result: TaskResult = {
    kind: "task_result",
    ...id,
    plan_version: 1,
    task_kind: journalKind(task),
    attempts: attempt,
    cost_usd: addUsd(open.earlierCost, open.attemptCost),
    secs: Math.max(0, journal.now() - began - slept()) / 1000,
    ...settlement,
    ceiling: settlement.ceiling ?? ceiling,
    complete: ref.key === undefined ? earlyCompletion(view.graph, task, settlement) : undefined,
  };
  const { edits } = result;
  journal.append(edits && !loop ? { ...result, kind: "task_edited", edits } : result);
}

type Metering = Pick<Job, "budgetLeft" | "stopIfOverBudget" | "spend" | "record" | "signal">;

/** Journals a turn's events and spend, and ends the turn when its own spend passes the ceiling. */
function meterTurn(id: StepId, context: AttemptContext): { job: Metering; stop(): void } {
  const { journal, journal: { state } } = context;
  const controller = new AbortController();
  const interrupt = () => controller.abort(context.signal.reason);
  context.signal.addEventListener("abort", interrupt);
  if (context.signal.aborted) interrupt();
  let grace: ReturnType<typeof setTimeout> | undefined;
  const append = (event: EventBody) => {
    try {
      journal.append(event);
    } catch (error) {
      context.fail(error);
    }
  };
  const job: Metering = {
    budgetLeft: () =>
      state.maxCost === undefined ? undefined : Math.max(0, addUsd(state.maxCost, -state.spent)),
    stopIfOverBudget() {
      if (!overBudget(state)) return false;
      grace ??= setTimeout(() => controller.abort(OVER_BUDGET), OVER_BUDGET_GRACE_MS);
      return true;
    },
    record: (event) => append({ kind: "agent", ...id, event }),
    spend(usd) {
      if (!(usd > 0 && Number.isFinite(usd))) return;
      append({ kind: "spend", ...id, usd });
      job.stopIfOverBudget();
    },
    signal: controller.signal,
  };
  const stop = () => {
    clearTimeout(grace);
    context.signal.removeEventListener("abort", interrupt);
  };
  return { job, stop };
}

/** How long to wait before the next attempt, or nothing if there is to be none. */
function retryPause(
  outcome: Outcome,
  attempt: number,
  waited: boolean,
  { journal, deadline }: AttemptContext,
): number | undefined {
  if (outcome.status !== "transport" || outcome.final || attempt >= MAX_ATTEMPTS) return;
  const now = journal.now();
  if (outcome.retryAt !== undefined) {
    const pause = Math.max(0, outcome.retryAt - now);
    return waited || pause > MAX_QUOTA_WAIT_MS ? undefined : pause;
  }
  const backoff = Math.max(FIRST_BACKOFF_MS * 4 ** (attempt - 1), outcome.retryAfterMs ?? 0);
  return Math.max(0, Math.min(backoff, (deadline?.() ?? Infinity) - now));
}

async function retry(
  id: StepId,
  attempt: number,
  { note, transport = "unknown", retryAt }: Outcome,
  pause: number,
  { journal, signal, wait = (ms, signal) => sleep(ms, undefined, { signal }) }: AttemptContext,
): Promise<void> {
  const waited = retryAt !== undefined || undefined;
  if (waited) {
    const until = new Date(retryAt!).toISOString();
    journal.append({ kind: "note", msg: `${id.task} waits until ${until} for a quota: ${note}` });
    journal.append({ kind: "task_waiting", ...id, note, until: retryAt });
  }
  // The step holds its slot through the pause, and the ceilings are checked again after it.
  await wait(pause, signal).catch(() => {});
  if (signal.aborted) return;
  journal.append({ kind: "task_retry", ...id, attempt, transport, note, waited });
}
