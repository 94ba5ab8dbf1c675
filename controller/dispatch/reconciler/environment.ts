// What a run is given each time it is started. None of it is stored.

import { Buffer } from "node:buffer";
import type { Env } from "../../../engine/base/env.ts";
import type { JsonObject } from "../../../dsl/json.ts";
import { LIMITS } from "../../../dsl/plan/limits.ts";
import { mintToken } from "../../access/auth/authenticate.ts";
import type { Controller } from "../../base/context.ts";
import type { Execution, Executor } from "../../base/executor_types.ts";
import { packArchive, packDescription } from "../../catalog/packs/store.ts";
import { runScope } from "../../catalog/secrets/scope.ts";
import type { PackDescription } from "../../base/pack_types.ts";
import { supplies } from "../../runs/supplies.ts";
import type { Run } from "../../runs/types.ts";
import { sql, values } from "../../base/store/sql.ts";

export interface Dispatch {
  controller: Controller;
  run: Run;
  pack: PackDescription;
  executor: Executor;
  /** What the contributors before this one gave. */
  env: Env;
}

/** Gives variables to a run; a later one wins. A UserError fails the run with its message. */
export type Contributor = (dispatch: Dispatch) => Env | Promise<Env>;

const CONTRIBUTORS: Contributor[] = [supplies, history, controllerLink];

/** Booking a run revokes its tokens. Until then retention renews them, since a pause has no limit. */
export const TOKEN_EXPIRY = sql`now() + interval '30 days'`;

/** Linux refuses a variable of 128 KiB. */
const MAX_HISTORY_BYTES = 120 * 1024;

export async function prepareRun(
  controller: Controller,
  run: Run,
  executor: Executor,
  contributors: Contributor[],
): Promise<Execution> {
  const { db } = controller;
  const env = {};
  const pack = await packDescription(db, run.pack_digest);
  for (const contribute of [...CONTRIBUTORS, ...contributors]) {
    Object.assign(env, await contribute({ controller, run, executor, pack, env }));
  }
  const { id: runId, lane, params, max_cost: maxCost, max_secs: maxSecs } = run;
  // The rest say how it is supplied, and are none of the engine's business.
  const { provider: _provider, model: _model, issue: _issue, repo: _repo, ...options } =
    run.options;
  const rerunOf = run.rerun_of
    ? `${executor.controllerUrl}/api/runs/${run.rerun_of}/evidence`
    : undefined;
  const isLoop = lane !== "playbook";
  return {
    spec: { runId, lane, params, maxCost, maxSecs, ...options, ...!isLoop && { rerunOf } },
    env: { ...env, ...isLoop && rerunOf && { CRUCIBLE_CONTINUES: rerunOf } },
    description: pack,
    unapproved: (await runScope(db, run)).unapproved,
    pack: () => packArchive(db, run.pack_digest),
  };
}

/** An earlier start's token stays good, since that start may be the one that is running. */
export async function controllerLink(
  { controller, run, executor }: Omit<Dispatch, "pack" | "env">,
): Promise<Env> {
  const { token, hash } = mintToken("crr");
  const row = values({ hash, run_id: run.id, expires_at: TOKEN_EXPIRY });
  await controller.db.rows(sql`insert into run_tokens ${row}`);
  return {
    CRUCIBLE_CONTROLLER_URL: executor.controllerUrl,
    CRUCIBLE_POD_TOKEN: token,
    CRUCIBLE_RUN_NAME: run.id,
    ...run.woken_at && { CRUCIBLE_RUN_WOKEN: "1" },
    CRUCIBLE_UI_BASE_URL: controller.url,
  };
}

/** A schedule's runs are one series; so are one owner's other runs of a playbook. */
async function history({ controller: { db, url }, run }: Dispatch): Promise<Env> {
  if (run.lane !== "playbook") return {};
  const series = run.schedule_id
    ? sql`schedule_id = ${run.schedule_id}`
    : sql`playbook = ${run.playbook} and owner = ${run.owner} and schedule_id is null`;
  const rows = await db.rows<{ id: string; history: JsonObject }>(sql`
    select id, history from runs where ${series} and history is not null
    order by id desc limit ${LIMITS.history}`);
  let room = MAX_HISTORY_BYTES;
  const records: JsonObject[] = [];
  for (const { id, history } of rows) {
    const record = { ...history, link: `${url}/runs/${id}` };
    room -= Buffer.byteLength(JSON.stringify(record)) + 1;
    if (room < 0) break;
    records.unshift(record);
  }
  return { CRUCIBLE_HISTORY: JSON.stringify({ records }) };
}
