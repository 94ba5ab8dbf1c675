import * as z from "zod";
import { launchSettings } from "../../../runs/launch_input.ts";
import { nextSlot } from "../../../runs/schedules/fire.ts";
import { findTrigger, type Schedule } from "../../../runs/schedules/store.ts";
import { operation } from "../operation.ts";
import { BY_ID, pageText } from "../support.ts";
import {
  createTrigger,
  creating,
  deleteTrigger,
  listing,
  newTrigger,
  reset,
  updateTrigger,
  version,
} from "./triggers.ts";

const cron = z.string().max(200).describe("five fields: minute, hour, day, month, weekday");
const timezone = z.string().max(100).describe("an IANA zone, such as Europe/Paris");

function scheduleText({ id, next_at, note }: Schedule): string {
  return `${id} ${next_at ? `fires next at ${next_at}` : "is disabled"}${note ? `; ${note}` : ""}`;
}

function timing(cron: string, timezone: string) {
  return { fields: { cron, timezone }, check: () => nextSlot(cron, timezone, new Date()) };
}

export const SCHEDULE_OPERATIONS = [
  operation({
    ...listing("cron"),
    name: "list_schedules",
    summary: "List schedules",
    route: "GET /schedules",
    command: {
      name: "schedules",
      text: pageText<Schedule>(
        ["ID", "PLAYBOOK", "CRON", "ZONE", "NEXT", "NOTE"],
        (it) => [it.id, it.playbook, it.cron, it.timezone, it.next_at ?? "disabled", it.note],
      ),
    },
  }),
  operation({
    ...creating,
    name: "create_schedule",
    summary: "Launch a playbook on a cron schedule",
    route: "POST /schedules",
    input: newTrigger.extend({ cron, timezone: timezone.default("UTC") }),
    handler: (context, { cron, timezone, ...input }) =>
      createTrigger(context, "cron", input, timing(cron, timezone)),
    command: { name: "schedule-create", args: ["playbook", "cron"], text: scheduleText },
  }),
  operation({
    name: "get_schedule",
    summary: "One schedule",
    route: "GET /schedules/{id}",
    action: "schedule:read",
    handler: ({ db }, { id }) => findTrigger(db, "cron", id),
  }),
  operation({
    name: "update_schedule",
    summary: "Change, disable or enable a schedule; what is left out stays",
    route: "PUT /schedules/{id}",
    input: launchSettings.extend({ cron, timezone, enabled: z.boolean(), reset, version }).partial()
      .extend(BY_ID.shape),
    action: "schedule:update",
    async handler(context, { id, cron, timezone, ...edit }) {
      const before = await findTrigger(context.db, "cron", id);
      const when = timing(cron ?? before.cron, timezone ?? before.timezone);
      return await updateTrigger(context, ["cron", before], edit, when);
    },
    command: { name: "schedule-update", text: scheduleText },
  }),
  operation({
    name: "delete_schedule",
    summary: "Remove a schedule; its runs stay",
    route: "DELETE /schedules/{id}",
    action: "schedule:delete",
    handler: (context, { id }) => deleteTrigger(context, "cron", id),
    command: { name: "schedule-delete", text: ({ id }) => `removed ${id}` },
  }),
];
