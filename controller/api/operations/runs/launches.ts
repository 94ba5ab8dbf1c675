// Starting, listing and controlling runs. A launch and its run are one thing with two names: the
// launch's key ends in the run's id, and either is taken wherever a key is.

import * as z from "zod";
import { parseInput } from "../../../../engine/journal/control_ledger.ts";
import { authorize } from "../../../access/auth/authorize.ts";
import type { Context } from "../../../base/context.ts";
import { findPlaybook, playbookResource } from "../../../catalog/packs/playbooks.ts";
import { latestWithResult } from "../../../runs/continuation.ts";
import { cancelRun, tellRun } from "../../../runs/control.ts";
import { launch } from "../../../runs/launch.ts";
import { type LaunchInput, launchInput } from "../../../runs/launch_input.ts";
import { inheritedParams, previewRerun } from "../../../runs/rerun.ts";
import { findRun, RUN_COLUMNS } from "../../../runs/store.ts";
import { runDetail } from "../../../runs/summary.ts";
import { type Run, RUN_STATUSES } from "../../../runs/types.ts";
import { matching, sql } from "../../../base/store/sql.ts";
import { operation } from "../operation.ts";
import { rerunText, runsText, runText, statusText } from "./text.ts";
import { BY_ID, paging, readPage, stored } from "../support.ts";
import { paramHints } from "../../../runs/param_hints.ts";
import { invalid } from "../../../base/errors.ts";

const from = z.array(z.string()).default([]).describe("tasks to run again although they passed");

const keyedRun = (context: Context, { key }: { key: string }) =>
  stored("run")(context, { id: runIdInKey(key) });

function runIdInKey(key: string): string {
  return key.slice(key.lastIndexOf(":") + 1);
}

const listRuns = operation({
  name: "list_runs",
  summary: "List runs, newest first",
  route: "GET /runs",
  input: z.strictObject({
    ...paging,
    status: z.enum(RUN_STATUSES).optional(),
    playbook: z.string().optional(),
    origin: z.string().optional().describe("manual, schedule, deferred, webhook, call or issue"),
    schedule: z.string().optional().describe("a schedule's id"),
  }),
  action: "run:list",
  async handler({ db, access, caller }, { cursor, limit, schedule: schedule_id, ...is }) {
    const select = sql`select ${RUN_COLUMNS} from runs`;
    const where = [await access.visible(caller, "run"), matching({ ...is, schedule_id })];
    return readPage<Run>(db, { select, where, newestFirst: true }, { cursor, limit });
  },
  command: { name: "runs", text: runsText },
});

/** The run and its playbook, if the caller may do `verb` to that too. */
async function withPlaybook(context: Context, id: string, verb: "read" | "launch") {
  const run = await findRun(context.db, id);
  if (!run.playbook) throw invalid("id", "it is an issue's run; redispatch the issue");
  const playbook = await findPlaybook(context.db, run.playbook);
  await authorize(context, `playbook:${verb}`, playbookResource(playbook));
  return { run, playbook };
}

/** Those of `run`, but for the ones that are given. */
function settingsLike(run: Run, given: Partial<LaunchInput>): LaunchInput {
  const { provider, model, iterations, parallel, patience } = run.options;
  const ceilings = { max_cost: run.max_cost, max_time: `${run.max_secs}s` };
  const agent = given.provider === undefined && { provider, model };
  return {
    ...ceilings,
    ...agent,
    iterations,
    parallel,
    patience,
    dispatch_target: run.target,
    ...given,
  };
}

export const LAUNCH_OPERATIONS = [
  operation({
    name: "launch",
    summary: "Launch a playbook or a research pack",
    route: "POST /playbooks/{id}/launch",
    status: 201,
    input: launchInput.extend(BY_ID.shape),
    headers: { idempotency_key: "idempotency-key" },
    action: "playbook:launch",
    handler: async (context, { id, ...input }) =>
      await launch(context, await findPlaybook(context.db, id), input),
    command: { name: "launch", text: statusText },
  }),
  operation({
    name: "param_hints",
    summary: "What a launch form takes from the playbook's earlier runs",
    route: "GET /playbooks/{id}/hints",
    action: "playbook:read",
    handler: async (context, { id }) => paramHints(context, await findPlaybook(context.db, id)),
  }),
  listRuns,
  operation({
    ...listRuns,
    name: "list_launches",
    summary: "List launches, newest first",
    route: "GET /playbook-runs",
    command: { name: "playbook-runs", text: runsText },
  }),
  operation({
    name: "get_run",
    summary: "A run with its tasks and result",
    route: "GET /runs/{id}",
    action: "run:read",
    handler: ({ db }, { id }) => runDetail(db, id),
    command: { name: "run", text: runText },
  }),
  operation({
    name: "get_launch",
    summary: "A launch with its run's tasks and result",
    route: "GET /playbook-runs/{key}",
    action: "run:read",
    resource: keyedRun,
    handler: ({ db }, { key }) => runDetail(db, runIdInKey(key)),
    command: { name: "playbook-run", text: runText },
  }),
  operation({
    name: "cancel",
    summary: "Cancel a launch, by its key or its run's id",
    route: "POST /playbook-runs/{key}/cancel",
    status: 202,
    action: "run:cancel",
    resource: keyedRun,
    handler: (context, { key }) => cancelRun(context, runIdInKey(key), context.caller.actor),
    command: { name: "cancel", text: statusText },
  }),
  operation({
    name: "steer",
    summary: "Tell a run something, pause it, or stop it after its iteration or task",
    route: "POST /runs/{id}/steer",
    status: 202,
    input: BY_ID.extend({
      input: z.enum(["steer", "pause", "resume", "stop", "approve", "deny"]).default("steer"),
      text: z.string().optional().describe("the guidance, or the reason for a denial"),
    }),
    action: "run:steer",
    handler: (context, { id, input, text = null }) =>
      tellRun(context, id, parseInput(input, { text, reason: text })),
    command: { name: "steer", text: ({ id }) => `told ${id}` },
  }),
  operation({
    name: "preview_rerun",
    summary: "What a rerun would reuse and what it would run again",
    route: "GET /runs/{id}/rerun",
    input: BY_ID.extend({ from }),
    action: "run:read",
    async handler(context, { id, from }) {
      const { run, playbook } = await withPlaybook(context, id, "read");
      return await previewRerun(context, run, playbook, { from });
    },
    command: { name: "rerun-preview", text: rerunText },
  }),
  operation({
    name: "rerun",
    summary: "Launch a finished run again, reusing its passed tasks and its ceilings",
    route: "POST /runs/{id}/rerun",
    status: 201,
    input: launchInput.pick({ params: true, max_cost: true, max_time: true, idempotency_key: true })
      .partial().extend({ ...BY_ID.shape, from }),
    headers: { idempotency_key: "idempotency-key" },
    action: "run:read",
    async handler(context, { id, from, ...input }) {
      const { run, playbook } = await withPlaybook(context, id, "launch");
      if (run.lane !== "playbook") throw invalid("id", "it is a research loop; continue it");
      const rerun = { of: id, from };
      return await launch(context, playbook, { ...settingsLike(run, input), rerun });
    },
    command: { name: "rerun", text: statusText },
  }),
  operation({
    name: "continue_run",
    summary: "Take an ended loop on from what it kept, as a new run with ceilings of its own",
    route: "POST /runs/{id}/continue",
    status: 201,
    input: launchInput.omit({ rerun: true, schema_digest: true }).partial().extend(BY_ID.shape),
    headers: { idempotency_key: "idempotency-key" },
    action: "run:read",
    async handler(context, { id, ...input }) {
      const { run, playbook } = await withPlaybook(context, id, "launch");
      if (run.lane === "playbook") throw invalid("id", "it is a playbook's run; rerun it");
      const rerun = { of: (await latestWithResult(context, run)).id, from: [] };
      const params = { ...await inheritedParams(context, run, playbook), ...input.params };
      return await launch(context, playbook, { ...settingsLike(run, input), params, rerun });
    },
    command: { name: "continue", text: statusText },
  }),
];
