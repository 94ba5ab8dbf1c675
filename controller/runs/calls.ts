// Runs that another run has called. Each is launched with the rights of whoever launched the first.

import { join } from "node:path";
import { LIMITS } from "../../dsl/plan/limits.ts";
import { planOf, PLAYBOOK } from "../../engine/journal/state.ts";
import type { Row } from "../../engine/journal/plan_state.ts";
import { filesPath } from "../../engine/journal/paths.ts";
import type { CallRequest, CallStatus } from "../../engine/runtime/evidence/protocol.ts";
import type { Context } from "../base/context.ts";
import { ApiError, invalid, notFound, present } from "../base/errors.ts";
import type { Database } from "../base/store/database.ts";
import { sql } from "../base/store/sql.ts";
import { foldRun } from "./evidence/journal.ts";
import { asLauncher, enqueue, vetLaunch } from "./launch.ts";
import { launchSettings } from "./launch_input.ts";
import { findRun, RUN_COLUMNS } from "./store.ts";
import { hasEnded, type Run } from "./types.ts";

export async function launchCall(request: Context, id: string, call: CallRequest): Promise<Run> {
  const { db, config: { playbookCaps, dailyCeilingUsd } } = request;
  const idempotency_key = `call:${id}:${call.task}`;
  const earlier = await db.row<Run>(sql`
    select ${RUN_COLUMNS} from runs where called_by = ${id} and idempotency_key = ${idempotency_key}`);
  if (earlier) return earlier;
  const parent = await findRun(db, id);
  if (parent.cancelled_at) throw new ApiError(409, "the caller is being cancelled");
  if (parent.call_depth + 1 >= LIMITS.callDepth) {
    throw invalid("playbook", `a chain of calls holds at most ${LIMITS.callDepth} runs`);
  }
  const called = { owner: parent.owner, playbook: call.playbook };
  const { context, playbook } = await asLauncher(request, parent.launched_by, called);
  if (playbook.lane !== "playbook") {
    throw invalid("playbook", `"${playbook.id}" is a research loop`);
  }
  const most = Math.min(parent.max_cost, playbookCaps.maxCost, dailyCeilingUsd);
  const settings = launchSettings.safeParse({
    params: call.values,
    max_cost: call.shares_budget ? Math.min(call.max_cost ?? most, most) : call.max_cost,
    max_time: call.max_secs && `${call.max_secs}s`,
    dispatch_target: parent.target,
  });
  if (!settings.success) {
    const [{ path, message }] = settings.error.issues;
    throw invalid(path.join("."), `${path.join(".")} ${message}`);
  }
  const checked = await vetLaunch(context, playbook, settings.data, parent.owner);
  return await enqueue(context, checked, {
    owner: parent.owner,
    playbook: playbook.id,
    origin: "call",
    idempotency_key,
    called_by: id,
    call_depth: parent.call_depth + 1,
    shares_budget: call.shares_budget,
  });
}

export async function findCall(db: Database, caller: string, id: string): Promise<Run> {
  const run = await db.row<Run>(
    sql`select ${RUN_COLUMNS} from runs where id = ${id} and called_by = ${caller}`,
  );
  return present(run, "call", id);
}

export async function callStatus(db: Database, run: Run): Promise<CallStatus> {
  const statuses = { queued: "pending", finished: "passed" } as const;
  const { status, reason, cost_usd } = run;
  const { output = null, files = [] } = status === "finished" ? await calledRunResult(db, run) : {};
  return {
    status: status === "queued" || status === "finished" ? statuses[status] : status,
    note: reason ?? "",
    cost_usd,
    result: output,
    result_files: files,
  };
}

/** Where in the called run's evidence one of its result's files is. */
export async function resultFilePath(db: Database, run: Run, path: string): Promise<string> {
  const { node, files } = hasEnded(run) ? await calledRunResult(db, run) : {};
  if (!files?.includes(path)) throw notFound("file", path);
  return join(filesPath(PLAYBOOK, { node: node! }), path);
}

async function calledRunResult(db: Database, { id }: Run): Promise<Partial<Row>> {
  const plan = planOf(await foldRun(db, id));
  const row = plan?.rows.get(plan.admitted.result);
  return row?.status === "pass" ? row : {};
}
