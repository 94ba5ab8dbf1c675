// Brings each turn's process in line with its row. A pass reads both afresh, so it can die anywhere.

import { messageOf, UserError } from "../../../dsl/errors.ts";
import type { Controller } from "../../base/context.ts";
import type { Executor } from "../../base/executor_types.ts";
import { sql } from "../../base/store/sql.ts";
import { finishTurn } from "./finish.ts";
import { deadlineOf, expiryOf, TURN_ROW_COLUMNS, type TurnRow } from "./store.ts";
import { executionOf } from "./supplies.ts";

/** How long a turn gets to end its agent and report its cost. */
const STOP_GRACE_MS = 30_000;
const OVERRAN = "it ran past its time ceiling and was ended";

export async function tendTurns(controller: Controller): Promise<void> {
  const { db, executors, log } = controller;
  const held = await db.rows<TurnRow>(
    sql`select ${TURN_ROW_COLUMNS} from turns where holder is not null`,
  );
  await Promise.all(held.map(async (turn) => {
    const executor = executors.find(({ holder }) => holder === turn.holder);
    try {
      if (executor) await (turn.ended_at ? release : tend)(controller, turn, executor);
      else if (!turn.ended_at && Date.now() > expiryOf(turn)) {
        await finishTurn(controller, turn.id, "the controller that ran it has not come back");
      }
    } catch (error) {
      log("error", "cannot tend a turn; trying again", { turn: turn.id, error: messageOf(error) });
    }
  }));
}

async function tend(controller: Controller, turn: TurnRow, executor: Executor): Promise<void> {
  const { id, claim, cancelled_at } = turn;
  const seen = await executor.observe(id);
  const stopAt = cancelled_at ? Date.parse(cancelled_at) : deadlineOf(turn);
  const stopping = cancelled_at !== null || Date.now() > stopAt;
  const finish = (cause = "its process ended without a result") =>
    finishTurn(controller, id, stopping ? OVERRAN : cause);
  if (seen.state === "ended") return await finish(seen.cause);
  if (stopping) await executor.stop(id, { force: Date.now() > stopAt + STOP_GRACE_MS });
  if (seen.state === "live") {
    if (Date.now() > expiryOf(turn)) return await finish();
    if ((seen.waiting ?? null) === turn.reason) return;
    const live = sql`id = ${id} and status = 'running'`;
    await controller.db.rows(sql`update turns set reason = ${seen.waiting} where ${live}`);
  } else if (stopping || claim || seen.crash !== undefined) {
    // Work that was taken may have been paid for, so only a new turn, with its own ceiling, repeats it.
    await finish(seen.crash && `its process died: ${seen.crash}`);
  } else await start(controller, turn, executor);
}

async function start(controller: Controller, turn: TurnRow, executor: Executor): Promise<void> {
  try {
    if (!executor.startTurn) throw new UserError(`the target ${executor.target} cannot run turns`);
    await executor.startTurn(await executionOf(controller, turn, executor));
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    await executor.stop(turn.id, { force: true });
    await finishTurn(controller, turn.id, error.message);
  }
}

async function release({ db }: Controller, { id }: TurnRow, executor: Executor): Promise<void> {
  await executor.release(id);
  await db.rows(sql`update turns set holder = null where id = ${id}`);
}
