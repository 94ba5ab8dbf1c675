// A run as a job: its time follows its journal, it resumes after a crash, and its journal gives its verdict.

import { messageOf, UserError } from "../../../dsl/errors.ts";
import { summarize } from "../../../engine/journal/summary.ts";
import { emptyState, planOf, type RunState } from "../../../engine/journal/state.ts";
import { historyRecord } from "../../../engine/lanes/playbook/history.ts";
import { elapsedSecs } from "../../../engine/journal/clock.ts";
import { clip } from "../../../engine/base/text/format.ts";
import type { Controller } from "../../base/context.ts";
import { MARGIN_SECS } from "../../base/executor_types.ts";
import { removePath } from "../../runs/evidence/files.ts";
import { foldRun, forgetFold } from "../../runs/evidence/journal.ts";
import { INCOMING_DIR } from "../../runs/evidence/uploads.ts";
import { book } from "../../runs/ledger.ts";
import { findRun, RUN_COLUMNS, transition } from "../../runs/store.ts";
import { storedSummary } from "../../runs/summary.ts";
import type { Run, RunStatus } from "../../runs/types.ts";
import { json, sql } from "../../base/store/sql.ts";
import { countScheduledRun } from "../../runs/schedules/store.ts";
import { type Contributor, controllerLink, prepareRun } from "./environment.ts";
import type { Ending, JobKind } from "./lifecycle.ts";
import { wakeConditions } from "./waits.ts";
import { failedEpilogue } from "../../../engine/journal/loop_state.ts";

const MAX_CRASHES = 3;
const FAILED_OUTCOMES = ["error", "escalated", "stalled", "unconfirmed"];
const MAX_REASON_LENGTH = 2000;

interface Verdict {
  status: RunStatus;
  reason: string;
}

export function runJobs(contributors: Contributor[]): JobKind<Run> {
  return {
    table: "runs",
    columns: RUN_COLUMNS,
    deadline,
    graceMs: 0,
    async start(controller, run, executor, crash) {
      const execution = await prepareRun(controller, run, executor, contributors);
      if (crash !== undefined) await countCrash(controller, run, crash);
      await executor.start(execution);
    },
    async collect(controller, run, executor) {
      const link = () => controllerLink({ controller, run, executor });
      return await executor.collect?.(run.id, link, controller.signal) ?? true;
    },
    book: bookRun,
  };
}

/** A run's clock stands still while it waits, which can only put its deadline off. */
async function deadline({ db }: Controller, run: Run): Promise<number> {
  const now = Date.now();
  const allowedSecs = run.max_secs + MARGIN_SECS;
  const earliest = Date.parse(run.woken_at ?? run.started_at!) + allowedSecs * 1000;
  if (now <= earliest) return earliest;
  const state = await foldRun(db, run.id);
  const byJournal = now + (allowedSecs - elapsedSecs(state, now)) * 1000;
  return state.clock.at && byJournal > earliest ? byJournal : earliest;
}

async function countCrash({ db, log }: Controller, { id }: Run, crash: string): Promise<void> {
  const { crashes } = (await db.row<{ crashes: number }>(
    sql`update runs set crashes = crashes + 1 where id = ${id} returning crashes`,
  ))!;
  if (crashes >= MAX_CRASHES) throw new UserError(`its process died ${crashes} times: ${crash}`);
  log("warn", "a run's process died; resuming it", { run: id, cause: crash });
}

/** `cause` is the reason if the journal gives none, or if the run was `killed` and did not succeed. */
async function bookRun(
  controller: Controller,
  id: string,
  { cause, killed }: Ending,
): Promise<void> {
  const { db } = controller;
  // A kept fold may predate a journal that another controller has since been sent anew.
  forgetFold(id);
  const state = await foldRun(db, id);
  const run = await findRun(db, id);
  let ending;
  try {
    ending = finalRow(run, state, cause, killed);
  } catch (error) {
    ending = finalRow(run, emptyState(), `its journal is damaged: ${messageOf(error)}`);
  }
  await transition(controller, id, {
    from: "running",
    ...ending,
    async also(ended) {
      await book(db, ended, [...state.calls.values()].reduce((sum, { spent }) => sum + spent, 0));
      await db.rows(sql`delete from run_tokens where run_id = ${id}`);
      await removePath(db, id, INCOMING_DIR);
      if (ended.ended_at) await countScheduledRun(controller, ended);
    },
  });
}

function finalRow(
  run: Run,
  state: RunState,
  cause: string,
  killed = false,
): { to: RunStatus; set: Record<string, unknown> } {
  const own = verdict(run, state, cause);
  const { status, reason } = killed ? blame(own, state, cause) : own;
  const waits = status === "waiting";
  const best_score = state.loop.best?.score;
  const summary = storedSummary(state);
  for (const task of summary.tasks) if (task.status === "running") task.status = "pending";
  return {
    to: status,
    set: {
      reason: clip(reason, MAX_REASON_LENGTH),
      outcome: state.shutdown ? String(state.shutdown.outcome) : null,
      // The run's own count covers a journal that passed its limit.
      cost_usd: Math.max(run.cost_usd, Number.isFinite(state.spent) ? state.spent : 0),
      cost_unknown: run.cost_unknown || state.costUnknown || state.turnsInFlight.size > 0,
      best_score: Number.isFinite(best_score) ? best_score : null,
      progress: json({ ...summarize(state).progress, ...!waits && { needs: undefined } }),
      summary,
      history: json(historyRecord(state)),
      ...waits ? { ...wakeConditions(state), crashes: 0 } : { ended_at: sql`now()` },
    },
  };
}

/** A journal cannot tell an eviction from a request to stop, nor say what killed a task. */
function blame(own: Verdict, { shutdown }: RunState, cause: string): Verdict {
  if (own.status === "cancelled") return own;
  if (!shutdown || shutdown.outcome === "stopped") return { status: "failed", reason: cause };
  return own.status === "failed" ? { ...own, reason: `${cause}; ${own.reason}` } : own;
}

function verdict(run: Run, state: RunState, cause: string): Verdict {
  const { outcome, reason = "", valid, ts } = state.shutdown ?? {};
  const isPlaybook = run.lane === "playbook";
  const isUnfinished = !outcome || outcome === "stopped" || outcome === "waiting";
  if (run.cancelled_at && isUnfinished) return { status: "cancelled", reason: run.reason ?? "" };
  // The journal of a run that could not be woken still ends with its last wait.
  if (!outcome || ts === run.waited_since) return { status: "failed", reason: cause };
  if (outcome === "waiting") return { status: "waiting", reason };
  if (isPlaybook && isUnfinished) {
    return state.finishing ? { status: "cancelled", reason } : { status: "failed", reason: cause };
  }
  const [broken] = failedEpilogue(state.loop);
  if (broken) {
    return { status: "failed", reason: `${reason}, and its epilogue failed: ${broken.note}` };
  }
  if (outcome === "escalated" && state.loop.denied) {
    return { status: "finished", reason: `its request was denied: ${reason}` };
  }
  if (isPlaybook ? valid : !FAILED_OUTCOMES.includes(outcome)) {
    return { status: "finished", reason };
  }
  const plan = isPlaybook ? planOf(state) : undefined;
  const note = outcome === "error" && plan?.failure && plan.rows.get(plan.failure.task)?.note;
  return { status: "failed", reason: note ? `${plan.failure!.task} failed: ${note}` : reason };
}
