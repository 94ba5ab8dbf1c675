import type { PlanState } from "../../engine/journal/plan_state.ts";
import type { RunState } from "../../engine/journal/state.ts";
import { clip } from "../../engine/base/text/format.ts";
import { foldRun } from "./evidence/journal.ts";
import { present } from "../base/errors.ts";
import type { Database } from "../base/store/database.ts";
import { sql } from "../base/store/sql.ts";
import { RUN_COLUMNS } from "./store.ts";
import type { Run, RunDetail, RunSummary, TaskStatus } from "./types.ts";
import { playbookPlan, summarize } from "../../engine/journal/summary.ts";
import { loopStanding } from "../../engine/journal/standing.ts";

const MAX_RESULT_LENGTH = 64 * 1024;
const MAX_NOTE_LENGTH = 500;

export function taskStatus(state: RunState, plan: PlanState, task: string): TaskStatus {
  const waits = plan.open.values().some(({ started, waiting }) => waiting && started.node === task);
  if (waits) return "waiting";
  const isRunning = plan.begun.has(task) && !state.shutdown;
  return plan.rows.get(task)?.status ?? (isRunning ? "running" : "pending");
}

/** The run's summary as it is stored: every declared task, and nothing of unbounded size. */
export function storedSummary(state: RunState): RunSummary {
  const { result } = summarize(state);
  const plan = playbookPlan(state);
  return {
    tasks: (plan?.admitted.tasks ?? []).map(({ name: task }) => {
      const { note = "", cost_usd = 0, cost_unknown, secs = 0, reused_from } =
        plan!.rows.get(task) ?? {};
      const status = taskStatus(state, plan!, task);
      return {
        task,
        status,
        note: clip(note, MAX_NOTE_LENGTH),
        cost_usd,
        cost_unknown,
        secs,
        reused_from,
      };
    }),
    result: JSON.stringify(result ?? null).length > MAX_RESULT_LENGTH ? undefined : result,
    standing: loopStanding(state.loop),
    pr_links: state.loop.prLinks,
  };
}

/** An ended run is one row; a live one is folded. */
export async function runDetail(db: Database, id: string): Promise<RunDetail> {
  const found = await db.row<Run & { summary: RunSummary | null }>(
    sql`select ${RUN_COLUMNS}, summary from runs where id = ${id}`,
  );
  const { summary, ...run } = present(found, "run", id);
  const live = run.started_at && !run.ended_at
    ? storedSummary(await foldRun(db, run.id))
    : undefined;
  return { ...run, ...live ?? summary ?? { tasks: [], pr_links: [] } };
}
