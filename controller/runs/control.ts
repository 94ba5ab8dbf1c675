// What a person may ask of a run. The request is stored; the reconciler or the run acts on it.

import type { Input } from "../../engine/journal/loop_events.ts";
import type { Context, Controller } from "../base/context.ts";
import { ApiError } from "../base/errors.ts";
import { sql, values } from "../base/store/sql.ts";
import { changingState, findRun, recordActivity, transition } from "./store.ts";
import { type Activity, hasEnded, type Run } from "./types.ts";
import { foldRun } from "./evidence/journal.ts";
import { hasNoNextTurn } from "../../engine/journal/loop_state.ts";

export async function cancelRun(
  context: Controller,
  id: string,
  actor: Activity["actor"],
  reason = `cancelled by ${actor}`,
): Promise<Run> {
  const { db } = context;
  const set = { reason, cancelled_at: sql`now()`, ended_at: sql`now()` };
  // Neither has a process, and what it has spent is booked.
  for (const from of ["waiting", "queued"] as const) {
    await transition(context, id, { from, to: "cancelled", set, actor });
  }
  await changingState(context, async () => {
    const run = await db.row<Pick<Run, "key" | "owner" | "reason">>(sql`
      update runs set cancelled_at = now(), reason = ${set.reason}
      where id = ${id} and status = 'running' and cancelled_at is null returning key, owner, reason`);
    const change = { run_id: id, from: "running", to: "cancelling", actor };
    if (run) await recordActivity(context, { ...run, ...change });
    return run;
  });
  const run = await findRun(db, id);
  if (hasEnded(run) && run.status !== "cancelled") {
    throw new ApiError(409, `the run has already ${run.status}`);
  }
  return run;
}

export async function tellRun(context: Context, id: string, input: Input): Promise<Run> {
  const { db, caller: { actor } } = context;
  const isTooLate = input.input === "steer" && hasNoNextTurn(await foldRun(db, id));
  return await changingState(context, async () => {
    const run = await findRun(db, id);
    if (run.lane === "playbook" && input.input === "rescope") {
      throw new ApiError(409, "only a research loop can be re-scoped");
    }
    if (hasEnded(run)) throw new ApiError(409, `the run has already ended as ${run.status}`);
    if (["approve", "deny"].includes(input.input) && run.progress?.needs !== "approval") {
      throw new ApiError(409, "no approval is pending");
    }
    if (isTooLate) {
      throw new ApiError(409, "it was not delivered: the loop has no further iteration to read it");
    }
    const row = values({ run_id: id, input, actor });
    await db.rows(sql`insert into run_inputs ${row}`);
    const change = { from: run.status, to: run.status, reason: `told to ${input.input}`, actor };
    await recordActivity(context, { key: run.key, owner: run.owner, run_id: id, ...change });
    return run;
  });
}
