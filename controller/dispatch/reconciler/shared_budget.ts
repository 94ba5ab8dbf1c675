// A called run may spend from its caller's ceiling, and a live caller holds it to that. After a wait
// it may wake while its caller has no process, so the controller does it in the caller's place.

import { addUsd } from "../../../engine/journal/state.ts";
import type { Controller } from "../../base/context.ts";
import type { Database } from "../../base/store/database.ts";
import { sql } from "../../base/store/sql.ts";
import { cancelRun } from "../../runs/control.ts";
import { foldRun } from "../../runs/evidence/journal.ts";

const WOKEN = sql`shares_budget and woken_at is not null and status = 'running'`;

/** Those of one caller go one at a time, so that they pass its ceiling by one turn at most. */
export async function waitForSibling(db: Database, id: string): Promise<string | undefined> {
  const sibling = await db.row<{ id: string }>(sql`
    select id from runs where ${WOKEN} and called_by =
      (select called_by from runs where id = ${id} and shares_budget and started_at is not null)`);
  return sibling && `waiting for run ${sibling.id}, which spends from the same ceiling`;
}

export async function stopOverspenders(controller: Controller): Promise<void> {
  const { db } = controller;
  const pairs = await db.rows<{ id: string; payer: string }>(sql`
    with recursive chain as (
      select id, called_by as payer from runs where ${WOKEN} and cancelled_at is null
      union all select chain.id, called_by from chain join runs on runs.id = payer where shares_budget
    ) select id, payer from chain`);
  for (const { id, payer } of pairs) {
    const { maxCost = Infinity } = await foldRun(db, payer);
    if (await spentWithCalls(db, payer) <= maxCost) continue;
    await cancelRun(
      controller,
      id,
      "controller",
      `run ${payer} has spent the ceiling that it shares`,
    );
  }
}

/** A run's spend, with what the runs that it called have spent since it last asked them. */
async function spentWithCalls(db: Database, id: string): Promise<number> {
  let { spent, calls } = await foldRun(db, id);
  const charged = new Map(calls.values().map(({ handle, spent }) => [handle, spent]));
  const children = await db.rows<{ id: string }>(
    sql`select id from runs where called_by = ${id} and shares_budget and started_at is not null`,
  );
  for (const { id } of children) {
    spent = addUsd(spent, await spentWithCalls(db, id) - (charged.get(id) ?? 0));
  }
  return spent;
}
