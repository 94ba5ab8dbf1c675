import * as z from "zod";
import type { Context } from "../../../base/context.ts";
import { notFound } from "../../../base/errors.ts";
import { sql } from "../../../base/store/sql.ts";
import { newWebhookSecret } from "../../../catalog/secrets/webhook_secrets.ts";
import { launchSettings } from "../../../runs/launch_input.ts";
import type { Delivery } from "../../../runs/schedules/deliveries.ts";
import { findTrigger, type Webhook } from "../../../runs/schedules/store.ts";
import { expressions, type Rules } from "../../../runs/schedules/webhook_rules.ts";
import { operation } from "../operation.ts";
import { BY_ID, numberPaging, pageText, readPage } from "../support.ts";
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
import { requireSound } from "./webhook_rules.ts";

const DEFAULTS = { header: "x-hub-signature-256", max_launches_per_hour: 10, retention_days: 14 };

const limits = z.strictObject({
  header: z.string().regex(/^[\w-]{1,100}$/, "must be a header's name").toLowerCase()
    .describe(`where hmac_sha256 finds the signature (default: ${DEFAULTS.header})`),
  max_launches_per_hour: z.int().min(1).max(120).describe("(default: 10)"),
  retention_days: z.int().min(1).max(90).describe("of its deliveries (default: 14)"),
}).partial();
const verifier = z.enum(["path_token", "hmac_sha256"]).describe("how a sender proves itself");
const removable = (about: string) =>
  z.string().max(4000).optional().describe(`CEL: ${about}; '' for none`);

const RULES = Object.keys({ verifier, ...expressions.shape, ...limits.shape });

/** `secret` comes only with a new one. For a `path_token` it is then in `url` too. */
export type ShownWebhook = Webhook & { url: string; secret?: string };

function shown({ url, config }: Context, webhook: Webhook, secret?: string): ShownWebhook {
  const token = secret && webhook.rules.verifier === "path_token" ? `/${secret}` : "";
  return { ...webhook, url: `${config.hooksUrl ?? url}/hooks/${webhook.id}${token}`, secret };
}

function webhookText({ id, enabled, url, secret }: ShownWebhook): string {
  const once = secret ? `\nits secret, which is not shown again: ${secret}` : "";
  return `${id} is ${enabled ? "enabled" : "disabled"}, at ${url}${once}`;
}

/** Takes the rules out of `input`, and lays them over `earlier`. */
function splitRules<T extends Partial<Rules>>(input: T, earlier: Partial<Rules>) {
  const given = Object.entries(input).filter(([, it]) => it !== undefined);
  const rest = Object.fromEntries(given.filter(([name]) => !RULES.includes(name)));
  const merged = { ...earlier, ...Object.fromEntries(given) };
  const kept = Object.entries(merged).filter(([name, it]) => RULES.includes(name) && it !== "");
  const rules = Object.fromEntries(kept) as unknown as Rules;
  const derived = Object.keys(rules.derive ?? {});
  const particulars = { fields: { rules }, check: () => requireSound(rules), derived };
  return [rest as Omit<T, keyof Rules>, particulars] as const;
}

async function update(
  context: Context,
  { id, ...input }: { id: string } & Partial<Rules> & Parameters<typeof updateTrigger>[2],
): Promise<ShownWebhook> {
  const before = await findTrigger(context.db, "webhook", id);
  const [edit, rules] = splitRules(input, before.rules);
  return shown(context, await updateTrigger(context, ["webhook", before], edit, rules));
}

export const WEBHOOK_OPERATIONS = [
  operation({
    ...listing("webhook"),
    name: "list_webhooks",
    summary: "List webhooks",
    route: "GET /webhooks",
    command: {
      name: "webhooks",
      text: pageText<Webhook>(
        ["ID", "PLAYBOOK", "VERIFIER", "STATE", "NOTE"],
        (
          it,
        ) => [it.id, it.playbook, it.rules.verifier, it.enabled ? "enabled" : "disabled", it.note],
      ),
    },
  }),
  operation({
    ...creating,
    name: "create_webhook",
    summary: "Launch a playbook when another service calls; the secret is shown once",
    route: "POST /webhooks",
    input: newTrigger.extend({ verifier, ...expressions.shape, ...limits.shape }),
    async handler(context, input) {
      const trigger = await createTrigger(context, "webhook", ...splitRules(input, DEFAULTS));
      // Also for a repeated request, whose sender never saw the first secret.
      return shown(context, trigger, await newWebhookSecret(context, trigger.id));
    },
    command: { name: "webhook-create", args: ["playbook"], mcp: false, text: webhookText },
  }),
  operation({
    name: "get_webhook",
    summary: "One webhook",
    route: "GET /webhooks/{id}",
    action: "schedule:read",
    handler: async (context, { id }) =>
      shown(context, await findTrigger(context.db, "webhook", id)),
    command: { name: "webhook" },
  }),
  operation({
    name: "update_webhook",
    summary: "Change, disable or enable a webhook; what is left out stays",
    route: "PUT /webhooks/{id}",
    input: launchSettings.extend({ enabled: z.boolean(), reset, version }).partial().extend({
      ...BY_ID.shape,
      ...expressions.shape,
      ...limits.shape,
      filter: removable("launch only if this is true"),
      dedupe: removable("launch once for each value of this"),
    }),
    action: "schedule:update",
    handler: update,
    command: { name: "webhook-update", text: webhookText },
  }),
  operation({
    name: "enable_webhook",
    summary: "Enable or disable a webhook",
    route: "PUT /webhooks/{id}/enabled",
    input: BY_ID.extend({ enabled: z.boolean() }),
    action: "schedule:update",
    handler: update,
  }),
  operation({
    name: "rotate_webhook_secret",
    summary: "Give a webhook a new secret, shown once; the old one stops working",
    route: "POST /webhooks/{id}/secret",
    action: "schedule:update",
    async handler(context, { id }) {
      const webhook = await findTrigger(context.db, "webhook", id);
      return shown(context, webhook, await newWebhookSecret(context, id));
    },
    command: { name: "webhook-secret", mcp: false, text: webhookText },
  }),
  operation({
    name: "delete_webhook",
    summary: "Remove a webhook and its deliveries; its runs stay",
    route: "DELETE /webhooks/{id}",
    action: "schedule:delete",
    handler: (context, { id }) => deleteTrigger(context, "webhook", id),
    command: { name: "webhook-delete", text: ({ id }) => `removed ${id}` },
  }),
  operation({
    name: "list_deliveries",
    summary: "What a webhook was sent and what came of it, newest first",
    route: "GET /webhooks/{id}/deliveries",
    input: BY_ID.extend(numberPaging),
    action: "schedule:read",
    handler({ db }, { id, ...input }) {
      const select = sql`select id, received_at, status, note, run_id from deliveries`;
      return readPage<Delivery>(
        db,
        { select, where: [sql`webhook = ${id}`], newestFirst: true },
        input,
      );
    },
    command: {
      name: "webhook-deliveries",
      text: pageText<Delivery>(
        ["ID", "RECEIVED", "STATUS", "RUN", "NOTE"],
        (it) => [it.id, it.received_at, it.status, it.run_id, it.note],
      ),
    },
  }),
  operation({
    name: "get_delivery",
    summary: "One delivery, with its headers and its body",
    route: "GET /webhooks/{id}/deliveries/{delivery}",
    input: BY_ID.extend({ delivery: z.int() }),
    action: "schedule:read",
    async handler({ db }, { id, delivery }) {
      const row = await db.row<Delivery & { headers: object; body: Uint8Array }>(sql`
        select id, received_at, status, note, run_id, headers, body from deliveries
        where webhook = ${id} and id = ${delivery}`);
      if (!row) throw notFound("delivery", String(delivery));
      return { ...row, body: new TextDecoder().decode(row.body) };
    },
    command: { name: "webhook-delivery" },
  }),
];
