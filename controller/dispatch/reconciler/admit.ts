// From queued to running, oldest first. The move itself reserves the launch's ceiling.

import { addUsd } from "../../../engine/journal/state.ts";
import type { Controller } from "../../base/context.ts";
import { fullDisk } from "../../base/disk.ts";
import { COVERED, spendingToday } from "../../runs/ledger.ts";
import { changingState, RUN_COLUMNS, transition } from "../../runs/store.ts";
import type { Run } from "../../runs/types.ts";
import { joined, type Sql, sql } from "../../base/store/sql.ts";
import { loadCeiling } from "../../runs/team_ceiling.ts";
import { waitForSibling } from "./shared_budget.ts";

/** How far past the launches that must wait a smaller one is looked for. */
const LOOKAHEAD = 50;

export async function admitQueued(controller: Controller): Promise<void> {
  const { db, executors } = controller;
  const targets = joined(executors.map(({ target }) => target));
  // Each owner gets a share of the look ahead, so one whose ceiling is spent holds up nobody.
  const queued = await db.rows<Run>(sql`
    select ${RUN_COLUMNS} from (
      select *, row_number() over (partition by owner, call_depth order by id) as place
      from runs where status = 'queued' and target in (${targets})
        and (holder is null or holder in (${joined(executors.map(({ holder }) => holder))}))
    ) as queue where place <= ${LOOKAHEAD} order by id`);
  for (const [depth, runs] of Map.groupBy(queued, ({ call_depth }) => call_depth)) {
    for (const run of runs) {
      if (await isFull(controller, depth)) {
        await markWaiting(controller, depth);
        break;
      }
      await changingState(controller, () => admit(controller, run));
    }
  }
}

async function admit(controller: Controller, run: Run): Promise<Run | undefined> {
  if (await isFull(controller, run.call_depth)) return;
  const { max_cost } = (await controller.db.row<Pick<Run, "max_cost">>(sql`
    select case when ${COVERED} then 0 else max_cost - booked_usd end as max_cost
    from runs where id = ${run.id}`))!;
  const reason = fullDisk(controller.config.dataDir) ??
    (run.called_by ? await waitForSibling(controller.db, run.id) : undefined) ??
    (max_cost > 0 ? await waitForMoney(controller, { ...run, max_cost }) : undefined);
  if (reason) {
    const stillQueued = sql`id = ${run.id} and status = 'queued'`;
    if (reason === run.reason) return;
    return void await controller.db.rows(
      sql`update runs set reason = ${reason} where ${stillQueued}`,
    );
  }
  const { holder } = controller.executors.find(({ target }) => target === run.target)!;
  const set = { holder, reason: null, [run.started_at ? "woken_at" : "started_at"]: sql`now()` };
  return await transition(controller, run.id, { from: "queued", to: "running", set });
}

/** Each depth of calls has slots of its own, or a caller could hold the one that its call needs. */
async function isFull({ db, config }: Controller, depth: number): Promise<boolean> {
  const live = await db.row<{ count: number }>(
    sql`select count(*) from runs where status = 'running' and call_depth = ${depth}`,
  );
  return live!.count >= config.maxConcurrent;
}

async function markWaiting({ db, config }: Controller, depth: number): Promise<void> {
  const reason = `waiting for a free slot: at most ${config.maxConcurrent} run at once`;
  await db.rows(sql`
    update runs set reason = ${reason} where id in
      (select id from runs where status = 'queued' and call_depth = ${depth} and reason is null
        for update skip locked)`);
}

/** The ceiling that a job must wait for, if any. Exact within `changingState`, where none starts or ends. */
export async function waitForMoney(
  { db, config: { dailyCeilingUsd } }: Controller,
  { owner, max_cost }: Pick<Run, "owner" | "max_cost">,
  setAsideUsd = 0,
): Promise<string | undefined> {
  async function fits(ceiling: number, usd: number, owned?: Sql): Promise<boolean> {
    const { booked_usd, reserved_usd } = await spendingToday(db, owned);
    return addUsd(booked_usd + reserved_usd, usd) <= ceiling;
  }
  const ofTeam = await loadCeiling(db, owner);
  if (ofTeam !== undefined && !await fits(ofTeam, max_cost, sql`owner = ${owner}`)) {
    return `waiting for room under ${owner}'s daily ceiling of $${ofTeam}`;
  }
  if (await fits(dailyCeilingUsd, setAsideUsd + max_cost)) return;
  return `waiting for room under the daily ceiling of $${dailyCeilingUsd}`;
}
