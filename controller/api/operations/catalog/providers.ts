import * as z from "zod";
import { audit } from "../../../access/audit.ts";
import type { Context } from "../../../base/context.ts";
import { ApiError } from "../../../base/errors.ts";
import { operation } from "../operation.ts";
import { columns, page, pageText, paging, stored } from "../support.ts";
import { all, sql } from "../../../base/store/sql.ts";
import { unfit } from "../../../catalog/providers/fit.ts";
import {
  choosesHostCode,
  findProvider,
  providerInput,
  providerResource,
  readProviders,
  saveProvider,
} from "../../../catalog/providers/registry.ts";
import type { DispatchDefault, Provider } from "../../../catalog/providers/types.ts";

const byId = providerInput.pick({ id: true });
const resource = stored("model_provider");
const providerText = ({ id, roles, enabled }: Provider) =>
  `${id}: ${enabled ? "serves" : "disabled; can serve"} ${roles.join(" and ")}`;

function settingsText(provider: Provider): string {
  const { kind, owner, default_model, endpoint, protocol, harness, secret_name, price } = provider;
  const settings = { kind, owner, default_model, endpoint, protocol, harness, secret_name };
  const rows = Object.entries({ ...settings, price: price && JSON.stringify(price) });
  return `${providerText(provider)}\n${columns(rows)}`;
}

function defaultsOn({ db }: Context, id: string): Promise<DispatchDefault[]> {
  return db.rows(sql`select * from dispatch_defaults where ${id} in (provider, fallback_provider)`);
}

async function isPinned({ db }: Context, id: string): Promise<boolean> {
  const pin = await db.row(sql`
    select 1 from runs where status in ('queued', 'running', 'waiting') and options->>'provider' = ${id}
    union all select 1 from schedules where launch->>'provider' = ${id} limit 1`);
  return pin !== undefined;
}

function switchTo(verb: "enable" | "disable", summary: string) {
  const action = "model_provider:update";
  const enabled = verb === "enable";
  return operation({
    name: `${verb}_provider`,
    summary,
    route: `POST /providers/{id}/${verb}`,
    input: byId,
    action,
    handler: (context, { id }) =>
      context.db.transaction(async () => {
        await context.db.rows(
          sql`update providers set enabled = ${enabled}, updated_at = now() where id = ${id}`,
        );
        const provider = await findProvider(context.db, id);
        await audit(context, { action, resource: providerResource(provider), note: `${verb}d` });
        return provider;
      }),
    command: { name: `provider-${verb}`, mcp: false, text: providerText },
  });
}

export const PROVIDER_OPERATIONS = [
  operation({
    name: "list_providers",
    summary: "List model providers",
    route: "GET /providers",
    input: z.strictObject(paging),
    action: "model_provider:list",
    async handler({ db, access, caller }, { cursor, limit }) {
      const visible = await access.visible(caller, "model_provider");
      const where = all(visible, cursor && sql`id > ${cursor}`);
      return page(await readProviders(db, where, limit + 1), limit);
    },
    command: {
      name: "providers",
      text: pageText<Provider>(
        ["ID", "KIND", "MODEL", "ROLES", "OWNER", "ENABLED"],
        (it) => [it.id, it.kind, it.default_model, it.roles.join(), it.owner, String(it.enabled)],
      ),
    },
  }),
  operation({
    name: "create_provider",
    summary: "Register a model provider",
    route: "POST /providers",
    status: 201,
    input: providerInput,
    action: "model_provider:create",
    resource: (_, input) => ({ type: "model_provider", hostCode: choosesHostCode(input) }),
    handler: (context, input) => saveProvider(context, input),
    command: { name: "provider-create", args: ["id"], mcp: false, text: providerText },
  }),
  operation({
    name: "get_provider",
    summary: "Show a model provider's settings",
    route: "GET /providers/{id}",
    input: byId,
    action: "model_provider:read",
    handler: ({ db }, { id }) => findProvider(db, id),
    command: { name: "provider", text: settingsText },
  }),
  operation({
    name: "update_provider",
    summary: "Replace all of a provider's settings",
    route: "PUT /providers/{id}",
    input: providerInput,
    action: "model_provider:update",
    resource: async (context, input) => ({
      ...await resource(context, input),
      hostCode: choosesHostCode(input),
    }),
    handler: (context, input) =>
      context.db.transaction(async () => {
        const saved = await saveProvider(context, input, await findProvider(context.db, input.id));
        for (const it of await defaultsOn(context, saved.id)) {
          const model = it.provider === saved.id ? it.model : it.fallback_model;
          const why = unfit(saved, it.role, model);
          if (why) throw new ApiError(409, `a default depends on it, and ${why}`);
        }
        return saved;
      }),
    command: { name: "provider-update", mcp: false, text: providerText },
  }),
  switchTo("disable", "Keep work from starting on a provider"),
  switchTo("enable", "Let work start on a provider again"),
  operation({
    name: "delete_provider",
    summary: "Delete a provider that no work or default names",
    route: "DELETE /providers/{id}",
    input: byId,
    action: "model_provider:delete",
    handler: (context, { id }) =>
      context.db.transaction(async () => {
        const before = await findProvider(context.db, id);
        const isDefault = (await defaultsOn(context, id)).length > 0;
        if (isDefault || await isPinned(context, id)) {
          const user = isDefault ? "a default" : "a run or a schedule";
          throw new ApiError(409, `${user} names the provider "${id}"; disable it instead`);
        }
        await context.db.rows(sql`delete from providers where id = ${id}`);
        const resource = providerResource(before);
        await audit(context, { action: "model_provider:delete", resource, before });
        return { id };
      }),
    command: { name: "provider-delete", mcp: false, text: ({ id }) => `deleted ${id}` },
  }),
];
