// Brings each execution in line with its row. A pass reads both afresh, so it can die anywhere.

import { messageOf, UserError } from "../../../dsl/errors.ts";
import type { Controller } from "../../base/context.ts";
import type { Executor } from "../../base/executor_types.ts";
import { deadlineOf } from "../../runs/deadline.ts";
import { RUN_COLUMNS } from "../../runs/store.ts";
import { hasEnded, type Run } from "../../runs/types.ts";
import { sql } from "../../base/store/sql.ts";
import { endIfAbandoned, endRun } from "./end.ts";
import { type Contributor, executionOf } from "./environment.ts";
import { unlessPostponed } from "./postpone.ts";

const MAX_CRASHES = 3;
/** How long a cancelled run gets to end its tasks and send its evidence. */
const STOP_GRACE_MS = 30_000;
const OVERRAN = "it ran past its time ceiling and was ended";

export async function tendRuns(controller: Controller, contributors: Contributor[]): Promise<void> {
  const { db, executors, log } = controller;
  const held = await db.rows<Run & { holder: string }>(
    sql`select ${RUN_COLUMNS}, holder from runs where holder is not null`,
  );
  await Promise.all(held.map(async (run) => {
    const executor = executors.find(({ holder }) => holder === run.holder);
    try {
      if (executor && hasEnded(run)) await release(controller, run, executor);
      else if (executor) await tend(controller, run, executor, contributors);
      else if (!hasEnded(run)) await endIfAbandoned(controller, run);
    } catch (error) {
      log("error", "cannot tend a run; trying again", { run: run.id, error: messageOf(error) });
    }
  }));
}

async function tend(
  controller: Controller,
  run: Run,
  executor: Executor,
  contributors: Contributor[],
): Promise<void> {
  const { id } = run;
  const seen = await executor.observe(id);
  const overran = Date.now() > deadlineOf(run);
  if (seen.state === "ended") {
    const cause = overran ? overrunOf(run) : seen.cause ?? "it ended without recording a result";
    return await endRun(controller, run, executor, { ...seen, cause });
  }
  if (overran || run.cancelled_at) {
    const force = overran || Date.now() - Date.parse(run.cancelled_at!) > STOP_GRACE_MS;
    await executor.stop(id, { force });
    if (seen.state === "absent") await endRun(controller, run, executor, { cause: overrunOf(run) });
  } else if (seen.state === "absent") {
    await start(controller, run, executor, contributors, seen.crash);
  } else if ((seen.waiting ?? null) !== run.reason) {
    await controller.db.rows(sql`
      update runs set reason = ${seen.waiting}
      where id = ${id} and status = 'running' and cancelled_at is null`);
  }
}

/** A run that never got past some wait still has that as its reason. */
function overrunOf({ reason }: Run): string {
  return reason ? `${OVERRAN}; until then: ${reason}` : OVERRAN;
}

async function start(
  controller: Controller,
  run: Run,
  executor: Executor,
  contributors: Contributor[],
  crash?: string,
): Promise<void> {
  try {
    const prepare = () => executionOf(controller, run, executor, contributors);
    const execution = await unlessPostponed(controller, run, prepare);
    if (!execution) return;
    if (crash !== undefined) await countCrash(controller, run, crash);
    await executor.start(execution);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    await executor.stop(run.id, { force: true });
    await endRun(controller, run, executor, { cause: error.message });
  }
}

async function countCrash({ db, log }: Controller, { id }: Run, crash: string): Promise<void> {
  const { crashes } = (await db.row<{ crashes: number }>(
    sql`update runs set crashes = crashes + 1 where id = ${id} returning crashes`,
  ))!;
  if (crashes >= MAX_CRASHES) throw new UserError(`its process died ${crashes} times: ${crash}`);
  log("warn", "a run's process died; resuming it", { run: id, cause: crash });
}

async function release({ db }: Controller, { id }: Run, executor: Executor): Promise<void> {
  await executor.release(id);
  await db.rows(sql`update runs set holder = null where id = ${id}`);
}
