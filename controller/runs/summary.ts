import type { PlanState } from "../../engine/journal/plan_state.ts";
import { planOf, type RunState } from "../../engine/journal/state.ts";
import { standingOf } from "../../engine/journal/standing.ts";
import { clip } from "../../engine/base/text/format.ts";
import { foldRun } from "./evidence/journal.ts";
import { notFound } from "../base/errors.ts";
import type { Database } from "../base/store/database.ts";
import { sql } from "../base/store/sql.ts";
import { RUN_COLUMNS } from "./store.ts";
import type { Run, RunDetail, RunSummary, TaskStatus } from "./types.ts";

const MAX_RESULT_LENGTH = 64 * 1024;
const MAX_NOTE_LENGTH = 500;

export function taskStatus(state: RunState, plan: PlanState, task: string): TaskStatus {
  const isRunning = plan.begun.has(task) && !state.shutdown;
  return plan.rows.get(task)?.status ?? (isRunning ? "running" : "pending");
}

export function summarize(state: RunState): RunSummary {
  const plan = state.start?.lane === "playbook" ? planOf(state) : undefined;
  const resultRow = plan?.rows.get(plan.admitted.result);
  const result = resultRow?.status === "pass" ? resultRow.output : undefined;
  return {
    tasks: (plan?.admitted.tasks ?? []).map(({ name }) => {
      const row = plan!.rows.get(name);
      const { note = "", cost_usd = 0, cost_unknown, secs = 0, reused_from } = row ?? {};
      const figures = {
        note: clip(note, MAX_NOTE_LENGTH),
        cost_usd,
        cost_unknown,
        secs,
        reused_from,
      };
      return { task: name, status: taskStatus(state, plan!, name), ...figures };
    }),
    result: JSON.stringify(result ?? null).length > MAX_RESULT_LENGTH ? undefined : result,
    standing: standingOf(state.loop),
    pr_links: state.loop.prLinks,
  };
}

/** An ended run is one row; a live one is folded. */
export async function runDetail(db: Database, id: string): Promise<RunDetail> {
  const found = await db.row<Run & { summary: RunSummary | null }>(
    sql`select ${RUN_COLUMNS}, summary from runs where id = ${id}`,
  );
  if (!found) throw notFound("run", id);
  const { summary, ...run } = found;
  const live = run.status === "running" ? summarize(await foldRun(db, run.id)) : undefined;
  return { ...run, ...summary ?? live ?? { tasks: [], pr_links: [] } };
}
