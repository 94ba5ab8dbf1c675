import * as z from "zod";
import { authorize } from "../../../access/auth/authorize.ts";
import { findPlaybook } from "../../../catalog/packs/playbooks.ts";
import { vetLaunch } from "../../../runs/launch.ts";
import { launchInput, launchSettings } from "../../../runs/launch_input.ts";
import { nextSlot } from "../../../runs/schedules/cron.ts";
import { findSchedule, type Schedule } from "../../../runs/schedules/store.ts";
import { newId } from "../../../base/store/ids.ts";
import { assignments, json, type Sql, sql, values } from "../../../base/store/sql.ts";
import { ownerOfChild } from "../../../access/teams/ownership.ts";
import { operation } from "../operation.ts";
import { BY_ID, every, pageText, paging, stored, visiblePage } from "../support.ts";
import type { Context } from "../../../base/context.ts";
import { ApiError } from "../../../base/errors.ts";
import { audit } from "../../../access/audit.ts";

const CHANGED = "someone else has changed this schedule meanwhile; look at it again";
const resource = stored("schedule", "schedules");
const cron = z.string().max(200).describe("five fields: minute, hour, day, month, weekday");
const timezone = z.string().max(100).describe("an IANA zone, such as Europe/Paris");
const version = z.int().describe("refuse if it is no longer at this version");
const reset = z.array(launchSettings.omit({ max_cost: true }).keyof())
  .describe("settings that go back to their defaults");

function scheduleText({ id, next_at, note }: Schedule): string {
  return `${id} ${next_at ? `fires next at ${next_at}` : "is disabled"}${note ? `; ${note}` : ""}`;
}

/** Runs the statement, and logs it under the name of the schedule's playbook. */
function write(
  context: Context,
  verb: "create" | "update" | "delete",
  statement: Sql,
  before?: Schedule,
): Promise<Schedule> {
  return context.db.transaction(async () => {
    const row = await context.db.row<Schedule>(sql`${statement} returning *`);
    if (!row) throw new ApiError(409, CHANGED);
    const { id, owner, playbook: name, cron, timezone, enabled } = row;
    await audit(context, {
      action: `schedule:${verb}`,
      resource: { type: "schedule", id, owner, name },
      note: `${cron} ${timezone}${enabled ? "" : ", disabled"}`,
      ...verb === "delete" ? { before: row } : { before, after: row },
    });
    return row;
  });
}

export const SCHEDULE_OPERATIONS = [
  operation({
    name: "list_schedules",
    summary: "List schedules",
    method: "GET",
    path: "/schedules",
    input: z.strictObject({ ...paging, playbook: z.string().optional() }),
    action: "schedule:list",
    resource: every("schedule"),
    handler(context, { playbook, ...input }) {
      const select = sql`select * from schedules`;
      const filter = playbook ? sql`playbook = ${playbook}` : undefined;
      return visiblePage<Schedule>(context, { type: "schedule", select, filter }, input);
    },
    command: {
      name: "schedules",
      text: pageText<Schedule>(
        ["ID", "PLAYBOOK", "CRON", "ZONE", "NEXT", "NOTE"],
        (it) => [it.id, it.playbook, it.cron, it.timezone, it.next_at ?? "disabled", it.note],
      ),
    },
  }),
  operation({
    name: "create_schedule",
    summary: "Launch a playbook on a cron schedule",
    method: "POST",
    path: "/schedules",
    status: 201,
    input: launchSettings.extend({
      playbook: z.string(),
      cron,
      timezone: timezone.default("UTC"),
      idempotency_key: launchInput.shape.idempotency_key,
    }),
    headers: { idempotency_key: "idempotency-key" },
    action: "playbook:launch",
    resource: (context, { playbook }) => stored("playbook", "playbooks")(context, { id: playbook }),
    async handler(context, { playbook, cron, timezone, idempotency_key, ...launch }) {
      const { db, caller } = context;
      const next_at = nextSlot(cron, timezone, new Date());
      const parent = await findPlaybook(db, playbook);
      const owner = await ownerOfChild(context, parent.owner);
      await authorize(context, "schedule:create", { type: "schedule", owner });
      await vetLaunch(context, parent, launch, owner);
      const row = values({
        id: newId(),
        owner,
        created_by: caller.login,
        playbook,
        cron,
        timezone,
        next_at,
        idempotency_key,
        launch: json(launch),
      });
      return await db.exclusively("schedules", async () => {
        const earlier = await db.row<Schedule>(sql`
          select * from schedules where owner = ${owner} and idempotency_key = ${idempotency_key}`);
        if (!earlier) return await write(context, "create", sql`insert into schedules ${row}`);
        const asked = { playbook, cron, timezone, launch };
        if (JSON.stringify({ ...earlier, ...asked }) === JSON.stringify(earlier)) return earlier;
        throw new ApiError(409, `the schedule ${earlier.id} was made already, with other settings`);
      });
    },
    command: { name: "schedule-create", args: ["playbook", "cron"], text: scheduleText },
  }),
  operation({
    name: "get_schedule",
    summary: "One schedule",
    method: "GET",
    path: "/schedules/{id}",
    input: BY_ID,
    action: "schedule:read",
    resource,
    handler: ({ db }, { id }) => findSchedule(db, id),
  }),
  operation({
    name: "update_schedule",
    summary: "Change, disable or enable a schedule; what is left out stays",
    method: "PUT",
    path: "/schedules/{id}",
    input: launchSettings.extend({ cron, timezone, enabled: z.boolean(), reset, version }).partial()
      .extend(BY_ID.shape),
    action: "schedule:update",
    resource,
    async handler(context, { id, cron, timezone, enabled, reset = [], version, ...changed }) {
      const { db } = context;
      const before = await findSchedule(db, id);
      if (version !== undefined && version !== before.version) throw new ApiError(409, CHANGED);
      const kept = { ...before.launch };
      for (const name of reset) delete kept[name];
      const launch = { ...kept, ...changed };
      const next = nextSlot(cron ?? before.cron, timezone ?? before.timezone, new Date());
      if (enabled || reset.length > 0 || Object.keys(changed).length > 0) {
        await vetLaunch(context, await findPlaybook(db, before.playbook), launch, before.owner);
      }
      // A team's schedule fires with the rights of the member who last enabled it.
      const adopts = enabled && await ownerOfChild(context, before.owner) === before.owner;
      const set = assignments({
        created_by: adopts ? context.caller.login : undefined,
        cron,
        timezone,
        enabled,
        launch: json(launch),
        version: before.version + 1,
        next_at: enabled ?? before.enabled ? next : null,
        ...enabled && { failures: 0, note: null },
      });
      return await write(
        context,
        "update",
        sql`update schedules set ${set} where id = ${id} and version = ${before.version}`,
        before,
      );
    },
    command: { name: "schedule-update", text: scheduleText },
  }),
  operation({
    name: "delete_schedule",
    summary: "Remove a schedule; its runs stay",
    method: "DELETE",
    path: "/schedules/{id}",
    input: BY_ID,
    action: "schedule:delete",
    resource,
    async handler(context, { id }) {
      await write(context, "delete", sql`delete from schedules where id = ${id}`);
      return { id };
    },
    command: { name: "schedule-delete", text: ({ id }) => `removed ${id}` },
  }),
];
