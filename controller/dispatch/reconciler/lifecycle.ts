// The life of a job, be it a run or a turn, from its admission to its release. Each pass brings an
// execution in line with its row, and reads both afresh, so it can die anywhere.

import { messageOf, UserError } from "../../../dsl/errors.ts";
import type { Controller } from "../../base/context.ts";
import type { Executor } from "../../base/executor_types.ts";
import { raw, type Sql, sql } from "../../base/store/sql.ts";
import type { Run } from "../../runs/types.ts";
import { unlessPostponed } from "./postpone.ts";

/** How long a job that is asked to stop gets to end its work and report it. */
export const STOP_GRACE_MS = 30_000;
/** After its deadline, or its cancelling, a job is left this long to the controller that has it. */
const ABANDONED_MS = 5 * 60_000;
const OVERRAN = "it ran past its time ceiling and was ended";

export type Job = Pick<Run, "id" | "target" | "reason" | "cancelled_at" | "ended_at">;

export interface Ending {
  /** The reason, unless the job gave one of its own. */
  cause: string;
  /** The cause came from outside the job. */
  killed?: boolean;
}

export interface JobKind<J extends Job> {
  table: "runs" | "turns";
  columns: Sql;
  /** When it must stop, in milliseconds since the epoch, and how long after that it is forced to. */
  deadline(controller: Controller, job: J): number | Promise<number>;
  graceMs: number;
  /** `crash` is how its last process died. A UserError ends the job, and a 503 postpones it. */
  start(controller: Controller, job: J, executor: Executor, crash?: string): Promise<void>;
  /** Fetches what it did while no controller was listening. False if some may still be missing. */
  collect?(controller: Controller, job: J, executor: Executor): Promise<boolean>;
  /** Its status and its cost, in one transaction. A second call does nothing. */
  book(controller: Controller, id: string, ending: Ending): Promise<void>;
}

export async function tendJobs<J extends Job>(
  controller: Controller,
  kind: JobKind<J>,
): Promise<void> {
  const { db, executors, log } = controller;
  const table = raw(kind.table);
  const held = await db.rows<J & { holder: string }>(
    sql`select ${kind.columns}, holder from ${table} 
    where holder is not null and (status = 'running' or ended_at is not null)`,
  );
  await Promise.all(held.map(async (job) => {
    const { id } = job;
    const executor = executors.find(({ holder }) => holder === job.holder);
    try {
      if (!job.ended_at) await tend(controller, kind, job, executor);
      else if (executor) {
        await executor.release(id);
        await db.rows(sql`update ${table} set holder = null where id = ${id}`);
      }
    } catch (error) {
      log("error", "cannot tend a job; trying again", { job: id, error: messageOf(error) });
    }
  }));
}

async function tend<J extends Job>(
  controller: Controller,
  kind: JobKind<J>,
  job: J,
  executor: Executor | undefined,
): Promise<void> {
  const { db, executors, signal } = controller;
  const { id, target, reason, cancelled_at } = job;
  const deadline = await kind.deadline(controller, job);
  const cancelled = cancelled_at ? Date.parse(cancelled_at) : Infinity;
  const update = (set: Sql, when = sql`true`) =>
    db.rows(sql`
      update ${raw(kind.table)} set ${set} where id = ${id} and status = 'running' and ${when}`);
  const waitFor = (what?: string) => update(sql`reason = ${what}`, sql`cancelled_at is null`);

  /** It may have spent more than it reported. */
  async function endUnheard(cause: string): Promise<void> {
    await update(sql`cost_unknown = true`);
    await kind.book(controller, id, { cause });
  }

  async function end(ending: Ending): Promise<void> {
    const isWhole = await kind.collect?.(controller, job, executor!) ?? true;
    if (isWhole) await kind.book(controller, id, ending);
    else if (!signal.aborted) await endUnheard(ending.cause);
  }

  if (!executor) {
    // An embedded database has one data folder, so a job of another came from a backup.
    const isLocal = target === "local" && executors.some((it) => it.target === target);
    if (db.kind === "embedded" && isLocal) {
      await endUnheard("it was running when the backup was taken");
    } else if (Date.now() > Math.min(deadline, cancelled) + ABANDONED_MS) {
      await endUnheard("the controller that was running it has not come back");
    }
    return;
  }
  const seen = await executor.observe(id);
  const overran = Date.now() > deadline;
  // A job that never got past some wait still has that as its reason.
  const overrun = reason ? `${OVERRAN}; until then: ${reason}` : OVERRAN;
  if (seen.state === "ended") {
    const cause = overran ? overrun : seen.cause ?? "it ended without recording a result";
    await end({ cause, killed: seen.killed });
  } else if (overran || cancelled_at) {
    const forceAt = Math.min(deadline + kind.graceMs, cancelled + STOP_GRACE_MS);
    await executor.stop(id, { force: Date.now() > forceAt });
    if (seen.state === "absent") await end({ cause: overrun });
  } else if (seen.state === "absent") {
    try {
      await unlessPostponed(id, () => kind.start(controller, job, executor, seen.crash), waitFor);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      await executor.stop(id, { force: true });
      await end({ cause: error.message });
    }
  } else if ((seen.waiting ?? null) !== reason) await waitFor(seen.waiting);
}
