// What the operations on schedules, one-shots and webhooks share.

import * as z from "zod";
import { audit } from "../../../access/audit.ts";
import { authorize } from "../../../access/auth/authorize.ts";
import { ownerName } from "../../../access/teams/names.ts";
import { ownerOfChild } from "../../../access/teams/ownership.ts";
import { actingAs } from "../../../access/teams/standing.ts";
import type { Context } from "../../../base/context.ts";
import { allValid, ApiError, invalid } from "../../../base/errors.ts";
import { newId } from "../../../base/store/ids.ts";
import { assignments, matching, type Sql, sql, values } from "../../../base/store/sql.ts";
import { findPlaybook, playbookResource } from "../../../catalog/packs/playbooks.ts";
import { removeWebhookSecrets } from "../../../catalog/secrets/webhook_secrets.ts";
import { requireSchema, vetLaunch } from "../../../runs/launch.ts";
import { launchInput, type LaunchSettings, launchSettings } from "../../../runs/launch_input.ts";
import {
  findTrigger,
  KINDS,
  readTriggers,
  type Trigger,
  type Triggers,
} from "../../../runs/schedules/store.ts";
import { type Page, paging, readPage, stored } from "../support.ts";

type Kind = keyof Triggers;

export const version = z.int().describe("refuse if it is no longer at this version");
export const reset = z.array(launchSettings.omit({ max_cost: true }).keyof())
  .describe("settings that go back to their defaults");

export const newTrigger = launchInput.omit({ rerun: true }).extend({
  playbook: z.string(),
  owner: ownerName.optional().describe("whose runs they are (default: as for a launch)"),
});

export const creating = {
  status: 201,
  headers: { idempotency_key: "idempotency-key" },
  action: "playbook:launch",
  resource: (context: Context, { playbook }: { playbook: string }) =>
    stored("playbook")(context, { id: playbook }),
} as const;

export function listing<K extends Kind>(kind: K) {
  const input = z.strictObject({ ...paging, playbook: z.string().optional() });
  async function handler(
    { db, access, caller }: Context,
    { playbook, ...pages }: z.output<typeof input>,
  ): Promise<Page<Triggers[K]>> {
    const select = sql`select ${KINDS[kind].columns} from schedules`;
    const where = [await access.visible(caller, "schedule"), matching({ kind, playbook })];
    // One-shots pile up, so the newest come first.
    return readPage(db, { select, where, newestFirst: kind === "one_shot" }, pages);
  }
  return { input, action: "schedule:list", handler } as const;
}

interface Particulars {
  /** What only this kind has. A repeat of the request must agree with it. */
  fields: Record<string, unknown>;
  /** Refuses what is wrong with those, and gives the time at which it is first due, if any. */
  check(): string | undefined;
  derived?: string[];
}

/** A request that is repeated with its key gets the first one back. */
export async function createTrigger<K extends Kind>(
  context: Context,
  kind: K,
  input: z.output<typeof newTrigger>,
  { fields, check, derived }: Particulars,
): Promise<Triggers[K]> {
  const { playbook, owner: asked, schema_digest, idempotency_key, ...launch } = input;
  const { db } = context;
  const parent = await findPlaybook(db, playbook);
  requireSchema(parent, schema_digest);
  if (asked?.startsWith("team:")) {
    context = { ...context, caller: await actingAs(context, context.caller, asked) };
    await authorize(context, "playbook:launch", playbookResource(parent));
  }
  const owner = await ownerOfChild(context, parent.owner);
  if (asked && asked !== owner) {
    throw invalid("owner", `your runs of ${playbook} belong to ${owner}`);
  }
  await authorize(context, "schedule:create", { type: "schedule", owner });
  const [next_at] = await allValid(check, () => vetLaunch(context, parent, launch, owner, derived));
  const wish = { playbook, launch, ...fields };
  const made = { id: newId(), kind, owner, created_by: context.caller.login, idempotency_key };
  return await db.exclusively("schedules", async () => {
    const same = sql`owner = ${owner} and idempotency_key = ${idempotency_key}`;
    if (!await db.row(sql`select from schedules where ${same}`)) {
      const insert = sql`insert into schedules ${values({ ...made, ...wish, next_at })}`;
      return await write(context, kind, "create", insert);
    }
    const [earlier] = await readTriggers(db, kind, same);
    const agrees = JSON.stringify({ ...earlier, ...wish }) === JSON.stringify(earlier);
    if (agrees) return earlier;
    throw new ApiError(409, `the ${KINDS[kind].noun} was made already, with other settings`);
  });
}

interface Edit extends Partial<LaunchSettings> {
  enabled?: boolean;
  version?: number;
  reset?: z.output<typeof reset>;
}

/** What is left out stays. */
export async function updateTrigger<K extends Kind>(
  context: Context,
  [kind, before]: [K, Triggers[K]],
  { enabled, version = before.version, reset = [], ...changed }: Edit,
  { fields, check, derived }: Particulars,
): Promise<Triggers[K]> {
  const { id, playbook, owner } = before;
  const kept = { ...before.launch };
  for (const name of reset) delete kept[name];
  const launch = { ...kept, ...changed };
  // One that can no longer run can still be disabled.
  const isVetted = enabled || reset.length > 0 || Object.keys(changed).length > 0 ||
    (derived && enabled === undefined);
  const [next] = await allValid(
    check,
    async () =>
      isVetted &&
      vetLaunch(context, await findPlaybook(context.db, playbook), launch, owner, derived),
  );
  // A team's trigger fires with the rights of the member who last enabled it.
  const adopts = enabled && await ownerOfChild(context, owner) === owner;
  const set = assignments({
    ...fields,
    created_by: adopts ? context.caller.login : undefined,
    enabled,
    launch,
    version: version + 1,
    next_at: enabled ?? before.enabled ? next : null,
    ...enabled && { failures: 0, note: null },
  });
  const update = sql`update schedules set ${set} where id = ${id} and version = ${version}`;
  return await write(context, kind, "update", update, before);
}

/** Its runs stay. */
export async function deleteTrigger(
  context: Context,
  kind: Kind,
  id: string,
): Promise<{ id: string }> {
  await findTrigger(context.db, kind, id);
  if (kind === "webhook") await removeWebhookSecrets(context, sql`id = ${id}`);
  await write(context, kind, "delete", sql`delete from schedules where id = ${id}`);
  return { id };
}

/** Runs the statement, and logs it under the name of the trigger's playbook. */
export function write<K extends Kind>(
  context: Context,
  kind: K,
  verb: "create" | "update" | "delete",
  statement: Sql,
  before?: Trigger,
): Promise<Triggers[K]> {
  const { noun, columns } = KINDS[kind];
  return context.db.transaction(async () => {
    const row = await context.db.row<Triggers[K]>(sql`${statement} returning ${columns}`);
    if (!row) {
      throw new ApiError(409, `someone else has changed this ${noun} meanwhile; look at it again`);
    }
    const { id, owner, playbook: name, enabled } = row;
    await audit(context, {
      action: `schedule:${verb}`,
      resource: { type: "schedule", id, owner, name },
      note: `${occasion(row)}${enabled ? "" : ", disabled"}`,
      ...verb === "delete" ? { before: row } : { before, after: row },
    });
    return row;
  });
}

function occasion(trigger: Triggers[Kind]): string {
  if ("cron" in trigger) return `${trigger.cron} ${trigger.timezone}`;
  return "fire_at" in trigger ? `once at ${trigger.fire_at}` : "a webhook";
}
