// What is sent to a webhook is verified and stored at once, and acted on later, in order of arrival.

import { createHmac, timingSafeEqual } from "node:crypto";
import { Buffer } from "node:buffer";
import { UserError } from "../../../dsl/errors.ts";
import { clip } from "../../../engine/base/text/format.ts";
import type { Controller } from "../../base/context.ts";
import { sha256 } from "../../base/store/ids.ts";
import { assignments, sql, values } from "../../base/store/sql.ts";
import { webhookSecret } from "../../catalog/secrets/webhook_secrets.ts";
import { paramsInput } from "../launch_input.ts";
import { fire, tryEach } from "./fire.ts";
import { readTriggers, type Webhook } from "./store.ts";
import { readDelivery, type Received } from "./webhook_rules.ts";

export const DELIVERIES_TOPIC = "deliveries";
const MAX_QUEUED = 200;
const MAX_NOTE_LENGTH = 2000;
const CREDENTIALS =
  /authorization|cookie|signature|token|secret|api-key|forwarded-uri|original-ur[il]/;

export interface Delivery {
  id: number;
  received_at: string;
  status: "queued" | "filtered" | "duplicate" | "throttled" | "launched" | "failed";
  note: string | null;
  run_id: string | null;
}

interface Sent {
  /** From the path. */
  token?: string;
  headers: Headers;
  body: Uint8Array;
}

type Stored = Delivery & Pick<Received, "headers"> & { body: Uint8Array };
type Outcome = Pick<Delivery, "status"> & { note?: string; run_id?: string; dedupe_key?: string };

/** Returns its id, or nothing if it is refused. */
export async function receive(
  controller: Controller,
  id: string,
  sent: Sent,
): Promise<number | undefined> {
  const { db, changes } = controller;
  const [webhook] = await readTriggers(db, "webhook", sql`id = ${id} and enabled`);
  if (!webhook || !await isGenuine(controller, webhook, sent)) return;
  const waiting = sql`select from deliveries where webhook = ${id} and status = 'queued'`;
  if (await db.row(sql`${waiting} offset ${MAX_QUEUED - 1} limit 1`)) return;
  const headers = [...sent.headers]
    .filter(([name]) => name !== webhook.rules.header && !CREDENTIALS.test(name));
  const row = values({ webhook: id, headers: Object.fromEntries(headers), body: sent.body });
  const stored = await db.row<Delivery>(sql`insert into deliveries ${row} returning id`);
  changes.notify(DELIVERIES_TOPIC);
  return stored!.id;
}

async function isGenuine(controller: Controller, { id, rules }: Webhook, sent: Sent) {
  const secret = await webhookSecret(controller, id);
  if (!secret) return false;
  const [expected, given] = rules.verifier === "path_token" ? [secret, sent.token] : [
    `sha256=${createHmac("sha256", secret).update(sent.body).digest("hex")}`,
    sent.headers.get(rules.header!)?.toLowerCase(),
  ];
  return timingSafeEqual(Buffer.from(sha256(expected)), Buffer.from(sha256(given ?? "")));
}

/** Controllers may work on the same delivery: its launch has one key, and its first outcome stands. */
export async function takeDeliveries(controller: Controller): Promise<void> {
  const { db, signal } = controller;
  const busy = sql`id in (select webhook from deliveries where status = 'queued')`;
  await tryEach(controller, await readTriggers(db, "webhook", busy), async ({ id }) => {
    while (!signal.aborted) {
      const [webhook] = await readTriggers(db, "webhook", sql`id = ${id}`);
      const next = await db.row<Stored>(sql`
        select * from deliveries where webhook = ${id} and status = 'queued' order by id limit 1`);
      if (!webhook || !next) return;
      const { note, ...outcome } = await settle(controller, webhook, next);
      const set = assignments({ ...outcome, note: note && clip(note, MAX_NOTE_LENGTH) });
      await db.rows(sql`update deliveries set ${set} where id = ${next.id} and status = 'queued'`);
    }
  });
}

async function settle(controller: Controller, webhook: Webhook, stored: Stored): Promise<Outcome> {
  const { db } = controller;
  const { id, enabled, rules, launch } = webhook;
  if (!enabled) return { status: "failed", note: "the webhook was disabled" };
  let reading;
  try {
    reading = readDelivery(rules, received(stored));
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return { status: "failed", note: error.message };
  }
  if (!reading.passes) return { status: "filtered" };
  const dedupe_key = reading.dedupe_key === undefined ? undefined : sha256(reading.dedupe_key);
  const launched = sql`select run_id from deliveries where webhook = ${id} and status = 'launched'`;
  const same = await db.row<Outcome>(sql`${launched} and dedupe_key = ${dedupe_key} limit 1`);
  if (same) return { status: "duplicate", run_id: same.run_id };
  const most = rules.max_launches_per_hour;
  const recent = sql`received_at > ${stored.received_at}::timestamptz - interval '1 hour'`;
  if (await db.row(sql`${launched} and ${recent} offset ${most - 1} limit 1`)) {
    return { status: "throttled", note: `its limit of launches in an hour is ${most}` };
  }
  const { data: params, error } = paramsInput.safeParse({ ...launch.params, ...reading.params });
  if (error) return { status: "failed", note: `params: ${error.issues[0].message}` };
  const input = { ...launch, params, idempotency_key: `webhook:${id}:${stored.id}` };
  const source = { origin: "webhook", schedule_id: id };
  const { run, refused } = await fire(controller, webhook, input, source);
  return run
    ? { status: "launched", run_id: run.id, dedupe_key }
    : { status: "failed", note: refused };
}

function received({ id, headers, body, received_at }: Stored): Received {
  const text = new TextDecoder().decode(body);
  return {
    body: parseBody(text),
    headers,
    delivery: String(id),
    received_at: new Date(received_at),
  };
}

/** What is not JSON is text. */
export function parseBody(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

export async function expireDeliveries({ db }: Controller): Promise<void> {
  await db.rows(sql`
    delete from deliveries using schedules where webhook = schedules.id
      and received_at < now() - make_interval(days => (rules->>'retention_days')::int)`);
}
