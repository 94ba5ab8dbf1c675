// What a run does with its token to call another playbook.

import * as z from "zod";
import { callStatus, findCall, launchCall, resultFilePath } from "../../../runs/calls.ts";
import { cancelRun } from "../../../runs/control.ts";
import { EvidenceFile } from "../../../runs/evidence/files.ts";
import { hasEnded } from "../../../runs/types.ts";
import { operation } from "../operation.ts";
import { download } from "../replies.ts";
import { BY_ID } from "../support.ts";

export const CALL_OPERATIONS = [
  operation({
    name: "launch_call",
    summary: "From a run: launch a playbook for one of its tasks, once",
    route: "POST /runs/{id}/calls",
    input: BY_ID.extend({
      task: z.string().min(1).max(1000),
      playbook: z.string(),
      values: z.record(z.string(), z.string()),
      max_cost: z.number().optional(),
      max_secs: z.number().optional(),
      shares_budget: z.boolean(),
    }),
    action: "run:publish",
    async handler(context, { id, ...call }) {
      return { call: (await launchCall(context, id, call)).id };
    },
  }),
  operation({
    name: "follow_call",
    summary: "From a run: how a run that it called stands",
    route: "GET /runs/{id}/calls/{call}",
    action: "run:publish",
    handler: async ({ db }, { id, call }) => callStatus(db, await findCall(db, id, call)),
  }),
  operation({
    name: "cancel_call",
    summary: "From a run: cancel a run that it called",
    route: "POST /runs/{id}/calls/{call}/cancel",
    action: "run:publish",
    async handler(context, { id, call }) {
      const run = await findCall(context.db, id, call);
      if (!hasEnded(run)) await cancelRun(context, call, context.caller.actor);
      return {};
    },
  }),
  operation({
    name: "call_file",
    summary: "From a run: a file of the result of a run that it called",
    route: "GET /runs/{id}/calls/{call}/files/{path}",
    produces: "application/octet-stream",
    action: "run:publish",
    async handler({ db }, { id, call, path }) {
      const file = new EvidenceFile(
        db,
        call,
        await resultFilePath(db, await findCall(db, id, call), path),
      );
      return download(ReadableStream.from(file.pieces()), path);
    },
  }),
];
