// A slot's launch has an idempotency key, so a crash or a second controller cannot double it.

import { messageOf } from "../../../dsl/errors.ts";
import { userCaller } from "../../access/auth/authenticate.ts";
import { authorize } from "../../access/auth/authorize.ts";
import type { Controller } from "../../base/context.ts";
import { ApiError, explainToClient } from "../../base/errors.ts";
import { findPlaybook } from "../../catalog/packs/playbooks.ts";
import { launch } from "../launch.ts";
import { sql } from "../../base/store/sql.ts";
import { actingAs } from "../../access/teams/act_as.ts";
import { nameOf } from "../../access/teams/names.ts";
import { nextSlot } from "./cron.ts";
import { countFailure, type Schedule } from "./store.ts";

/** A slot older than this was missed, and is not made up for. */
const LATE_MS = 5 * 60_000;

export async function fireSchedules(controller: Controller, now = new Date()): Promise<void> {
  const { db } = controller;
  const due = await db.rows<Schedule>(
    sql`select * from schedules where next_at <= ${now.toISOString()} order by next_at`,
  );
  for (const schedule of due) {
    // One that cannot be fired just now must not hold up those behind it.
    await takeSlot(controller, schedule, now).catch((error) =>
      controller.log("error", "cannot fire a schedule; trying again", {
        schedule: schedule.id,
        error: messageOf(error),
      })
    );
  }
}

async function takeSlot(controller: Controller, stored: Schedule, now: Date): Promise<void> {
  const { db } = controller;
  const { id, cron, timezone, next_at } = stored;
  const schedule = { ...stored, next_at: recentSlot(stored, now) ?? next_at };
  const skipped = await reasonToSkip(controller, schedule, now);
  const refused = skipped ? undefined : await fire(controller, schedule);
  await db.transaction(async () => {
    const moved = await db.row(sql`
      update schedules
      set next_at = ${nextSlot(cron, timezone, now)}, note = coalesce(${skipped}, note)
      where id = ${id} and next_at = ${next_at} returning id`);
    if (moved && refused) await countFailure(db, id, refused);
  });
}

/** When the stored slot was missed, a later one may still be in time. */
function recentSlot({ cron, timezone, next_at }: Schedule, now: Date): string | undefined {
  const earliest = new Date(now.getTime() - LATE_MS);
  if (new Date(next_at!) >= earliest) return;
  const slot = nextSlot(cron, timezone, earliest);
  return new Date(slot) <= now ? slot : undefined;
}

async function reasonToSkip(
  { db }: Controller,
  schedule: Schedule,
  now: Date,
): Promise<string | undefined> {
  const { id, next_at } = schedule;
  if (now.getTime() - Date.parse(next_at!) > LATE_MS) {
    return `skipped ${next_at}: no controller was running`;
  }
  const busy = await db.row(sql`
    select 1 from runs where schedule_id = ${id} and status in ('queued', 'running', 'waiting')
      and idempotency_key <> ${slotKey(schedule)}`);
  if (busy) return `skipped ${next_at}: the run before had not ended`;
}

/** Returns why the launch was refused, if it was. */
async function fire(controller: Controller, schedule: Schedule): Promise<string | undefined> {
  try {
    const team = schedule.owner.startsWith("team:") ? schedule.owner : null;
    const login = team ? schedule.created_by : nameOf(schedule.owner);
    const creator = await userCaller(controller.db, login, "schedule");
    if (!creator) throw new ApiError(403, `${login} is no longer a user`);
    const context = { ...controller, caller: await actingAs(controller, creator, team) };
    const playbook = await findPlaybook(controller.db, schedule.playbook);
    const { id, owner } = playbook;
    await authorize(context, "playbook:launch", { type: "playbook", id, owner });
    const input = { ...schedule.launch, idempotency_key: slotKey(schedule) };
    await launch(context, playbook, input, schedule.id);
  } catch (error) {
    const refusal = explainToClient(error);
    if (!refusal || refusal.status >= 500) throw error;
    return refusal.body.error;
  }
}

function slotKey({ id, next_at }: Schedule): string {
  return `schedule:${id}:${next_at}`;
}
