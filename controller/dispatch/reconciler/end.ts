// The ways a run comes to be booked: with all that it has to say, or without word from it.

import type { Controller } from "../../base/context.ts";
import type { Executor } from "../../base/executor_types.ts";
import { deadlineOf } from "../../runs/deadline.ts";
import type { Run } from "../../runs/types.ts";
import { sql } from "../../base/store/sql.ts";
import { controllerLink } from "./environment.ts";
import { finishRun } from "./finish.ts";

/** After its deadline, or its cancelling, a run is left this long to the controller that has it. */
const ABANDONED_MS = 5 * 60_000;

/** A run may have done work, or even finished, while no controller was listening. */
export async function endRun(
  controller: Controller,
  run: Run,
  executor: Executor,
  { cause, killed }: { cause: string; killed?: boolean },
): Promise<void> {
  const link = () => controllerLink({ controller, run, executor });
  const isWhole = await executor.collect?.(run.id, link, controller.signal) ?? true;
  if (isWhole) await finishRun(controller, run.id, cause, { killed });
  else if (!controller.signal.aborted) await endUnheard(controller, run, cause);
}

/** For a run that none of this controller's executors holds. */
export async function endIfAbandoned(controller: Controller, run: Run): Promise<void> {
  const { db, executors } = controller;
  // An embedded database has one data folder, so a run of another came from a backup.
  const isLocal = run.target === "local" && executors.some(({ target }) => target === "local");
  if (db.kind === "embedded" && isLocal) {
    return await endUnheard(controller, run, "it was running when the backup was taken");
  }
  const cancelled = run.cancelled_at ? Date.parse(run.cancelled_at) : Infinity;
  if (Date.now() <= Math.min(deadlineOf(run), cancelled) + ABANDONED_MS) return;
  await endUnheard(controller, run, "the controller that was running it has not come back");
}

/** It may have spent more than it reported. */
async function endUnheard(controller: Controller, { id }: Run, cause: string): Promise<void> {
  await controller.db.rows(
    sql`update runs set cost_unknown = true where id = ${id} and status = 'running'`,
  );
  await finishRun(controller, id, cause);
}
