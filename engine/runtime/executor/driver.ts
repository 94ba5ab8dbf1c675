// Asks the scheduler for steps and carries them out until the plan has ended.

import type { Task } from "../../../dsl/plan/mod.ts";
import { instanceName, type PlanId, rowName } from "../../journal/events.ts";
import type { PlanState } from "../../journal/plan_state.ts";
import { planOf, PLAYBOOK } from "../../journal/state.ts";
import { anySignal } from "../../base/signals.ts";
import { admission, journalKind } from "./admission.ts";
import { type AttemptContext, runAttempt } from "./attempt.ts";
import type { Graph } from "./graph.ts";
import { nextStep } from "./scheduler.ts";
import type { Settle, View } from "./steps.ts";

export interface ExecuteOptions
  extends Pick<AttemptContext, "journal" | "runner" | "deadline" | "reservedInputs" | "wait"> {
  id?: PlanId;
  /** The plan is part of a research loop. */
  inLoop?: boolean;
  /** Return when such a task is next to start. A later call carries on from there. */
  hold?(task: Task): boolean;
  signal?: AbortSignal;
}

/**
 * Runs what the journal does not yet hold of the plan `id`, and returns its state. When the signal
 * aborts, running steps are ended and left without a row. Several plans may share one journal.
 */
export async function executePlan(graph: Graph, options: ExecuteOptions): Promise<PlanState> {
  const { journal, id = PLAYBOOK, inLoop = false } = options;
  const run = journal.state;
  if (!planOf(run, id)) journal.append(admission(graph, id, run.maxCost));
  const plan = planOf(run, id)!;

  const errors: unknown[] = [];
  const failed = new AbortController();
  const fail = (error: unknown) => {
    errors.push(error);
    failed.abort(error);
  };
  const signal = anySignal(failed.signal, options.signal);
  const context: AttemptContext = { ...options, id, fail, signal };

  let running = 0;
  let wake = () => {};
  // Another plan's turn may be what holds the budget that this one waits for.
  const unsubscribe = journal.subscribe(({ kind }) => {
    if (kind === "task_result" || kind === "task_retry" || kind === "limits") wake();
  });
  const onAbort = () => wake();
  signal.addEventListener("abort", onAbort);

  while (true) {
    const deadline = options.deadline?.() ?? Infinity;
    const view: View = { graph, run, plan, inLoop, outOfTime: journal.now() >= deadline };
    const step = signal.aborted ? undefined : nextStep(view);
    if (step?.action === "settle") {
      await settle(step, context).catch(fail);
    } else if (step && !options.hold?.(step.task)) {
      running++;
      runAttempt(view, step, context).catch(fail).finally(() => {
        running--;
        wake();
      });
      // A start that could not be journalled has failed by the time this resumes.
      await undefined;
    } else if (running > 0 || (!step && !signal.aborted && waitsForOthers(view))) {
      await new Promise<void>((resolve) => wake = resolve);
    } else {
      break;
    }
  }
  unsubscribe();
  signal.removeEventListener("abort", onAbort);
  if (errors.length > 0) throw errors[0];
  return plan;
}

function waitsForOthers({ plan, run }: View): boolean {
  return plan.ready.length > 0 && run.turnsInFlight.size > 0;
}

async function settle(step: Settle, { journal, runner, id }: AttemptContext): Promise<void> {
  const { task, ref, settlement, totals = { attempts: 0, cost_usd: 0, secs: 0 }, rollBack, merge } =
    step;
  const restored = rollBack && await runner.rollBack?.(instanceName(ref), rollBack.to);
  const merged = merge && await runner.merge?.(instanceName(ref), merge.edits, merge.accepted);
  journal.append({
    kind: "task_result",
    task: rowName(ref),
    ...ref,
    ...id,
    plan_version: 1,
    task_kind: journalKind(task),
    ...totals,
    ...settlement,
    ...restored,
    ...merged,
  });
}
