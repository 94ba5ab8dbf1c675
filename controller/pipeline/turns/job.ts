// A turn as a job: its issue moves in the transaction that books it.

import { UserError } from "../../../dsl/errors.ts";
import { clip } from "../../../engine/base/text/format.ts";
import type { Controller } from "../../base/context.ts";
import {
  type Ending,
  type JobKind,
  STOP_GRACE_MS,
  tendJobs,
} from "../../dispatch/reconciler/lifecycle.ts";
import { changingState } from "../../runs/store.ts";
import { assignments, sql, values } from "../../base/store/sql.ts";
import { findIssue, MAX_REASON_LENGTH } from "../issues.ts";
import type { Turn } from "../types.ts";
import { takeOutcome } from "./outcome.ts";
import { TURN_ROW_COLUMNS, type TurnRow } from "./store.ts";
import { prepareTurn } from "./supplies.ts";

const MAX_STARTS = 3;

const TURNS: JobKind<TurnRow> = {
  table: "turns",
  columns: TURN_ROW_COLUMNS,
  deadline: (_, { created_at, max_secs }) => Date.parse(created_at) + max_secs * 1000,
  graceMs: STOP_GRACE_MS,
  async start(controller, turn, executor, crash) {
    if (crash !== undefined || turn.claim) await reopenTurn(controller, turn, crash);
    await executor.startTurn(await prepareTurn(controller, turn, executor));
  },
  book: bookTurn,
};

export function tendTurns(controller: Controller): Promise<void> {
  return tendJobs(controller, TURNS);
}

/**
 * Work that was taken may have been paid for, so only a new turn, with its own ceiling, repeats it.
 * A scope on the host has its journal in its folder, and carries on from that.
 */
async function reopenTurn({ db }: Controller, turn: TurnRow, crash?: string): Promise<void> {
  const { id, kind, target, report, error } = turn;
  const starts = await db.rows(
    sql`update turn_tokens set expires_at = now() where turn_id = ${id} returning hash`,
  );
  const canCarryOn = kind === "scope" && target === "local" && !report && error === null;
  if (!canCarryOn || starts.length >= MAX_STARTS) {
    throw new UserError(
      crash ? `its process died: ${crash}` : "its process ended without a result",
    );
  }
  await db.rows(sql`update turns set claim = null where id = ${id}`);
}

async function bookTurn(controller: Controller, id: string, { cause }: Ending): Promise<void> {
  const { db } = controller;
  await changingState(controller, async () => {
    const turn = await db.row<TurnRow>(sql`
      select ${TURN_ROW_COLUMNS} from turns where id = ${id} and status = 'running' for update`);
    if (!turn) return;
    const { kind, owner, cost_usd, claim, verdict, report, error } = turn;
    const { status, reason } = finalStatus(turn, cause);
    const cutShort = claim !== null && !verdict && !report && error === null;
    const ending = {
      status,
      reason: reason && clip(reason, MAX_REASON_LENGTH),
      cost_unknown: turn.cost_unknown || cutShort,
      // One that never took its work did not get as far as its issue.
      outage: status === "failed" && (turn.outage || claim === null),
    };
    const set = assignments({ ...ending, ended_at: sql`now()` });
    await db.rows(sql`update turns set ${set} where id = ${id}`);
    await db.rows(sql`insert into ledger ${values({ run_id: id, kind, owner, cost_usd })}`);
    await db.rows(sql`delete from turn_tokens where turn_id = ${id}`);

    const issue = await findIssue(db, turn.issue);
    return issue.turn_id === id
      ? await takeOutcome(controller, issue, { ...turn, ...ending })
      : turn;
  });
}

function finalStatus(turn: TurnRow, cause: string): Pick<Turn, "status" | "reason"> {
  const { cancelled_at, verdict, report, pack_digest, error } = turn;
  if (cancelled_at) return { status: "cancelled", reason: "its issue no longer needs it" };
  if (verdict || (report?.digest && pack_digest)) return { status: "succeeded", reason: null };
  const failed = report?.stages.find(({ passed }) => !passed);
  const reason = failed ? `scoping failed at ${failed.name}: ${failed.detail}` : error || cause;
  return { status: "failed", reason };
}
