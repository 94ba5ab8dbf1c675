import { userCaller } from "../access/auth/authenticate.ts";
import { authorize } from "../access/auth/authorize.ts";
import { bareName } from "../access/teams/names.ts";
import { actingAs } from "../access/teams/standing.ts";
import type { Principal } from "../base/auth_types.ts";
import type { Context, Controller } from "../base/context.ts";
import { requireRoom } from "../base/disk.ts";
import { ApiError, invalid } from "../base/errors.ts";
import type { Playbook } from "../base/pack_types.ts";
import { newId, sha256 } from "../base/store/ids.ts";
import { sql, values } from "../base/store/sql.ts";
import { findPlaybook, playbookResource } from "../catalog/packs/playbooks.ts";
import { checkTeamCeiling } from "./team_ceiling.ts";
import { ownerOfChild } from "../access/teams/ownership.ts";
import { type CheckedLaunch, checkLaunch } from "./check_launch.ts";
import { checkContinuation } from "./continuation.ts";
import type { LaunchInput, LaunchSettings } from "./launch_input.ts";
import { inheritedParams, previewRerun } from "./rerun.ts";
import { changingState, findRun, recordActivity, RUN_COLUMNS } from "./store.ts";
import { checkSupplies } from "./supplies.ts";
import type { Run } from "./types.ts";

const MAX_QUEUED = 1000;

/** Where a launch came from, and what makes a repeat of it the same launch. */
export interface Provenance {
  owner: Principal;
  playbook: string | null;
  origin: string;
  schedule_id?: string;
  rerun_of?: string;
  idempotency_key?: string;
  request_digest?: string;
  called_by?: string;
  call_depth?: number;
  shares_budget?: boolean;
}

export type Source = Pick<Provenance, "origin" | "schedule_id">;

/** Queues a run of the playbook's present pack. The caller must already be allowed to launch it. */
export async function launch(
  context: Context,
  playbook: Playbook,
  { idempotency_key, ...input }: LaunchInput,
  source: Source = { origin: "manual" },
): Promise<Run> {
  const params = Object.entries(input.params ?? {}).sort();
  const provenance: Provenance = {
    owner: await ownerOfChild(context, playbook.owner),
    playbook: playbook.id,
    ...source,
    rerun_of: input.rerun?.of,
    idempotency_key,
    request_digest: sha256(JSON.stringify([playbook.id, { ...input, params }])),
  };
  const earlier = await earlierLaunch(context, provenance);
  if (earlier) return earlier;
  requireSchema(playbook, input.schema_digest);
  const settings = input.rerun ? await rerunSettings(context, playbook, input) : input;
  const checked = await vetLaunch(context, playbook, settings, provenance.owner);
  if (playbook.lane === "playbook") checked.options.from = input.rerun?.from;
  return await enqueue(context, checked, provenance);
}

/** For a launch that nobody is there to make: as that person, acting as `owner` if it is a team. */
export async function asLauncher(
  controller: Controller,
  person: string,
  { owner, playbook: id }: { owner: Principal; playbook: string },
): Promise<{ context: Context; playbook: Playbook }> {
  const caller = await userCaller(controller.db, bareName(person), "schedule");
  if (!caller) throw new ApiError(403, `${person} is no longer a user`);
  const team = owner.startsWith("team:") ? owner : null;
  const context = { ...controller, caller: await actingAs(controller, caller, team) };
  const playbook = await findPlaybook(controller.db, id);
  await authorize(context, "playbook:launch", playbookResource(playbook));
  return { context, playbook };
}

export function requireSchema({ id, schema_digest }: Playbook, expected = schema_digest): void {
  if (expected === schema_digest) return;
  throw new ApiError(409, `the parameters of "${id}" have changed; read them again`);
}

/**
 * Refuses what cannot run for `owner`. A trigger asks it too, when it is made or changed, and names
 * in `derived` the parameters that it fills when it fires.
 */
export async function vetLaunch(
  context: Context,
  playbook: Playbook,
  settings: LaunchSettings,
  owner: Principal,
  derived?: string[],
): Promise<CheckedLaunch> {
  requireRoom(context.config.dataDir);
  const checked = await checkLaunch(context, playbook.pack_digest, settings, derived);
  await authorize(context, "dispatch_target:dispatch", {
    type: "dispatch_target",
    id: checked.target,
  });
  await checkSupplies(context, { ...checked, owner, playbook: playbook.id });
  await checkTeamCeiling(context.db, { owner, max_cost: checked.max_cost });
  return checked;
}

export function enqueue(
  context: Context,
  checked: CheckedLaunch,
  provenance: Provenance,
): Promise<Run> {
  const { db, caller: { actor } } = context;
  const { owner } = provenance;
  return changingState(context, async () => {
    const earlier = await earlierLaunch(context, provenance);
    if (earlier) return earlier;
    await checkTeamCeiling(db, { owner, max_cost: checked.max_cost });
    const full = sql`select 1 from runs where status = 'queued' and owner = ${owner}`;
    if (await db.row(sql`${full} offset ${MAX_QUEUED - 1} limit 1`)) {
      throw new ApiError(429, `${owner} has ${MAX_QUEUED} launches queued, which is the limit`);
    }
    const id = newId();
    const key = `playbook:${provenance.playbook ?? ""}:${id}`;
    const row = values({ id, key, launched_by: actor, ...checked, ...provenance });
    const run = await db.row<Run>(sql`insert into runs ${row} returning ${RUN_COLUMNS}`);
    const change = { from: null, to: "queued", reason: null, actor };
    await recordActivity(context, { key, owner, run_id: id, ...change });
    return run!;
  });
}

async function earlierLaunch(
  { db }: Context,
  { owner, idempotency_key: key, request_digest }: Provenance,
): Promise<Run | undefined> {
  if (key === undefined) return;
  const earlier = await db.row<{ id: string; request_digest: string | null }>(sql`
    select id, request_digest from runs
    where owner = ${owner} and idempotency_key = ${key}`);
  if (!earlier) return;
  if (earlier.request_digest === (request_digest ?? null)) return await findRun(db, earlier.id);
  throw new ApiError(409, `the idempotency key "${key}" was used for a different launch`);
}

/** A rerun takes its parent's parameters for those it is not given. */
async function rerunSettings(
  context: Context,
  playbook: Playbook,
  input: LaunchInput,
): Promise<LaunchInput> {
  const { of: id, from } = input.rerun!;
  const parent = await findRun(context.db, id);
  await authorize(context, "run:read", { type: "run", id, owner: parent.owner });
  const params = { ...await inheritedParams(context, parent, playbook), ...input.params };
  if (playbook.lane === "playbook") await previewRerun(context, parent, playbook, { from, params });
  else if (from.length > 0) throw invalid("rerun.from", "a research loop has no tasks to reuse");
  else await checkContinuation(context, parent, playbook);
  return { ...input, params };
}
