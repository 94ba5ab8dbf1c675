// A slot's launch has an idempotency key, so a crash or a second controller cannot double it.

import { Cron } from "croner";
import { messageOf } from "../../../dsl/errors.ts";
import type { Controller } from "../../base/context.ts";
import { explainToClient, invalid } from "../../base/errors.ts";
import { cancelRun } from "../control.ts";
import { asLauncher, launch, type Source } from "../launch.ts";
import type { LaunchInput } from "../launch_input.ts";
import type { Run } from "../types.ts";
import { assignments, sql } from "../../base/store/sql.ts";
import { bareName } from "../../access/teams/names.ts";
import { countFailure, type OneShot, readTriggers, type Schedule, type Trigger } from "./store.ts";

/** A slot older than this was missed, and is not made up for. */
const LATE_MS = 5 * 60_000;

export async function fireSchedules(controller: Controller, now = new Date()): Promise<void> {
  const { db } = controller;
  const due = sql`next_at <= ${now.toISOString()} order by next_at`;
  const schedules = await readTriggers(db, "cron", due);
  await tryEach(controller, schedules, (it) => takeSlot(controller, it, now));
  await tryEach(
    controller,
    await readTriggers(db, "one_shot", due),
    (it) => fireOnce(controller, it),
  );
}

/** One that cannot be fired just now must not hold up those behind it. */
export async function tryEach<T extends Trigger>(
  { log }: Controller,
  triggers: T[],
  work: (trigger: T) => Promise<void>,
): Promise<void> {
  for (const trigger of triggers) {
    await work(trigger).catch((error) =>
      log("error", "cannot fire a schedule; trying again", {
        schedule: trigger.id,
        error: messageOf(error),
      })
    );
  }
}

/** However late: it has no next slot. */
async function fireOnce(controller: Controller, oneShot: OneShot): Promise<void> {
  const { db } = controller;
  const { id, launch } = oneShot;
  const input = { ...launch, idempotency_key: `one-shot:${id}` };
  const { run, refused } = await fire(controller, oneShot, input, { origin: "deferred" });
  const set = assignments({ run_id: run?.id, note: refused, failures: run ? 0 : 1 });
  await db.rows(sql`
    update schedules set ${set}, enabled = false, next_at = null where id = ${id} and enabled`);
  const isWanted = await db.row(sql`select from schedules where id = ${id} and run_id is not null`);
  if (!run || isWanted) return;
  // It was canceled while it fired.
  await cancelRun(controller, run.id, "controller", "its one-shot was canceled");
}

async function takeSlot(controller: Controller, stored: Schedule, now: Date): Promise<void> {
  const { db } = controller;
  const { id, cron, timezone, next_at } = stored;
  const schedule = { ...stored, next_at: recentSlot(stored, now) ?? next_at };
  const skipped = await reasonToSkip(controller, schedule, now);
  const input = { ...schedule.launch, idempotency_key: slotKey(schedule) };
  const source = { origin: "schedule", schedule_id: id };
  const { refused } = skipped ? {} as Fired : await fire(controller, schedule, input, source);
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
      and idempotency_key is distinct from ${slotKey(schedule)}`);
  if (busy) return `skipped ${next_at}: the run before had not ended`;
}

interface Fired {
  run?: Run;
  /** Why there is no run. */
  refused?: string;
}

/** Throws if it is worth another try. */
export async function fire(
  controller: Controller,
  trigger: Trigger,
  input: LaunchInput,
  source: Source,
): Promise<Fired> {
  try {
    const login = trigger.owner.startsWith("team:") ? trigger.created_by : bareName(trigger.owner);
    const { context, playbook } = await asLauncher(controller, login, trigger);
    return { run: await launch(context, playbook, input, source) };
  } catch (error) {
    const refusal = explainToClient(error);
    if (!refusal || refusal.status >= 500) throw error;
    return { refused: refusal.body.error };
  }
}

function slotKey({ id, next_at }: Schedule): string {
  return `schedule:${id}:${next_at}`;
}

/** The first slot after `after`, as ISO text. Throws 422 for a schedule that has none. */
export function nextSlot(cron: string, timezone: string, after: Date): string {
  try {
    new Intl.DateTimeFormat("en", { timeZone: timezone });
  } catch {
    throw invalid("timezone", `"${timezone}" is not a time zone; give one like Europe/Paris`);
  }
  // The library would take text with a colon for a single date.
  if (cron.trim().split(/\s+/).length !== 5 || cron.includes(":")) {
    throw invalid("cron", `"${cron}" must have five fields: minute, hour, day, month, weekday`);
  }
  let slot;
  try {
    slot = new Cron(cron.trim(), { timezone, mode: "5-part" }).nextRun(after);
  } catch (error) {
    throw invalid("cron", `"${cron}" is not valid: ${messageOf(error).replace(/^Cron\w+: /, "")}`);
  }
  if (!slot) throw invalid("cron", `"${cron}" never comes round`);
  return slot.toISOString();
}
