// One iteration, the wide round included: each candidate is a plan for the executor, and the best of
// those that beat the best so far is kept. Every step first asks the journal whether it is done.

import { isOperation } from "../../../../dsl/plan/queries.ts";
import type { Task } from "../../../../dsl/plan/types.ts";
import { type ExecuteOptions, executePlan } from "../../../runtime/executor/mod.ts";
import type { PlanId } from "../../../journal/events.ts";
import { isKept, type OpenIteration } from "../../../journal/loop_state.ts";
import type { PlanState } from "../../../journal/plan_state.ts";
import { planOf } from "../../../journal/state.ts";
import { type Ending, type Loop, loopDeadline, OUT_OF_MONEY, OUT_OF_TIME } from "../context.ts";
import { type Candidate, readCandidate } from "./candidate.ts";
import { chooseWinner, finishIteration, turnDown } from "./conclude.ts";
import { LoopRunner } from "./runner.ts";

/** Sees the open iteration through. Returns an ending if it has to stay open. */
export async function runIteration(loop: Loop): Promise<Ending | undefined> {
  const current = loop.state.current!;
  loop.diffs.clear();
  if (!current.rows.values().some(isKept)) {
    const runner = new LoopRunner(loop);
    if (current.iter === 0 || current.candidates.length > 1) {
      await proposeAll(loop, runner, current);
    }
    const candidates: Candidate[] = [];
    for (const number of current.candidates) {
      const candidate = readCandidate(
        await carryOn(loop, { iter: current.iter, candidate: number }, { runner }),
      );
      candidates.push(candidate);
      if (!candidate.suspended && !candidate.verdict?.keep) await turnDown(loop, candidate);
    }
    if (candidates.every(({ suspended }) => suspended)) return suspendedEnding(candidates[0]);
    await chooseWinner(loop, runner, candidates);
  }
  await finishIteration(loop);
}

/** Takes each plan up to its proposal, one at a time, and then all the proposals at once. */
async function proposeAll(loop: Loop, runner: LoopRunner, current: OpenIteration): Promise<void> {
  const waiting = current.candidates.filter((candidate) =>
    !hasProposed(loop, { iter: current.iter, candidate })
  );
  if (!loop.graphs.iteration.order.some(isProposal)) return;
  for (const number of waiting) {
    await carryOn(loop, { iter: current.iter, candidate: number }, { runner, hold: isProposal });
  }

  const failed = new AbortController();
  const signal = AbortSignal.any([loop.signal, failed.signal]);
  const hold = (task: Task) => !isProposal(task);
  await Promise.all(
    waiting.map((number) =>
      carryOn(loop, { iter: current.iter, candidate: number }, {
        runner: runner.inPrivate,
        hold,
        signal,
      })
        .catch((error) => failed.abort(error))
    ),
  );
  signal.throwIfAborted();
}

export function isProposal(task: Task): boolean {
  return isOperation(task, "propose");
}

export function hasProposed({ run: { journal } }: Loop, id: PlanId): boolean {
  const rows = planOf(journal.state, id)?.rows.values();
  return rows?.some(({ task_kind }) => task_kind === "engine_propose") ?? false;
}

export async function carryOn(
  loop: Loop,
  id: PlanId,
  options: Pick<ExecuteOptions, "runner" | "hold" | "signal">,
): Promise<PlanState> {
  const plan = await executePlan(loop.graphs.iteration, {
    journal: loop.run.journal,
    id,
    inLoop: true,
    deadline: () => loopDeadline(loop),
    signal: loop.signal,
    ...options,
  });
  loop.signal.throwIfAborted();
  return plan;
}

function suspendedEnding({ suspended }: Candidate): Ending {
  const { ceiling, transport, attempts, note } = suspended!;
  if (ceiling) return ceiling === "budget_ceiling" ? OUT_OF_MONEY : OUT_OF_TIME;
  if (transport !== "provider") {
    return { outcome: "error", reason: `the agent cannot run: ${note}` };
  }
  const turns = attempts > 1 ? `${attempts} turns in a row` : "a turn";
  return { outcome: "stalled", reason: `${turns} died on transport: ${note}` };
}
