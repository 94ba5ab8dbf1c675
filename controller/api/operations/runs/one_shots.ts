import * as z from "zod";
import { ApiError, invalid } from "../../../base/errors.ts";
import { sql } from "../../../base/store/sql.ts";
import { findTrigger, type OneShot } from "../../../runs/schedules/store.ts";
import { operation } from "../operation.ts";
import { pageText } from "../support.ts";
import { createTrigger, creating, listing, newTrigger, write } from "./triggers.ts";

const fire_at = z.iso.datetime({
  offset: true,
  error: ({ input }) =>
    input === undefined ? undefined : "must be a time like 2031-05-04T22:00:00+02:00",
}).describe("when to launch, in RFC 3339");

const oneShotText = ({ id, status, fire_at }: OneShot) => `${id} is ${status}, for ${fire_at}`;

export const ONE_SHOT_OPERATIONS = [
  operation({
    ...listing("one_shot"),
    name: "list_one_shots",
    summary: "List one-shots, newest first",
    route: "GET /one-shots",
    command: {
      name: "one-shots",
      text: pageText<OneShot>(
        ["ID", "PLAYBOOK", "AT", "STATUS", "RUN", "NOTE"],
        (it) => [it.id, it.playbook, it.fire_at, it.status, it.run_id, it.note],
      ),
    },
  }),
  operation({
    ...creating,
    name: "create_one_shot",
    summary: "Launch a playbook once, at a later time",
    route: "POST /one-shots",
    input: newTrigger.extend({ fire_at }),
    async handler(context, { fire_at, ...input }) {
      const fields = { fire_at: new Date(fire_at).toISOString() };
      function check(): string {
        if (Date.parse(fire_at) > Date.now()) return fields.fire_at;
        throw invalid("fire_at", "that time has passed; give one in the future");
      }
      return await createTrigger(context, "one_shot", input, { fields, check });
    },
    command: { name: "one-shot-create", args: ["playbook", "fire_at"], text: oneShotText },
  }),
  operation({
    name: "get_one_shot",
    summary: "One one-shot",
    route: "GET /one-shots/{id}",
    action: "schedule:read",
    handler: ({ db }, { id }) => findTrigger(db, "one_shot", id),
  }),
  operation({
    name: "cancel_one_shot",
    summary: "Cancel a one-shot that is pending",
    route: "DELETE /one-shots/{id}",
    action: "schedule:update",
    async handler(context, { id }) {
      const before = await findTrigger(context.db, "one_shot", id);
      if (!before.enabled) throw new ApiError(409, `the one-shot is ${before.status}, not pending`);
      const cancel = sql`
        update schedules set enabled = false, next_at = null where id = ${id} and enabled`;
      return await write(context, "one_shot", "update", cancel, before);
    },
    command: { name: "one-shot-cancel", text: oneShotText },
  }),
];
