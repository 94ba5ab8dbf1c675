import * as z from "zod";
import { present } from "../../../base/errors.ts";
import { operation } from "../operation.ts";
import { columns, stored } from "../support.ts";
import { pinnedPack } from "../../../catalog/packs/store.ts";
import { all, type Sql, sql } from "../../../base/store/sql.ts";
import { ownerOfChild } from "../../../access/teams/ownership.ts";
import { bindSecret, unbind } from "../../../catalog/secrets/bind.ts";
import { secretNeeds } from "../../../catalog/secrets/bindings.ts";
import { bindingCells, id, name, named, resource } from "./secret_fields.ts";
import { runScope } from "../../../catalog/secrets/scope.ts";
import { PROJECTION_KINDS, SCOPE_KINDS, type SecretNeed } from "../../../catalog/secrets/types.ts";
import { bindingDetails, bindingsFor } from "../../../catalog/secrets/rights.ts";
import type { Context } from "../../../base/context.ts";
import { authorize } from "../../../access/auth/authorize.ts";

const playbook = {
  input: z.strictObject({ id: z.string().describe("the playbook") }),
  action: "playbook:read",
} as const;
const binding = z.string().describe("the binding's id");

function remove(context: Context, id: string, among: Sql): Promise<{ id: string }> {
  return context.db.transaction(async () => {
    const [before] = await bindingDetails(context, all(sql`b.id = ${id}`, among));
    await unbind(context, present(before, "binding", id));
    return { id };
  });
}

/** Whoever looks after a playbook controls all that is bound to it, and anyone else their own. */
async function controlled(context: Context, id: string): Promise<Sql> {
  const { access, caller } = context;
  const resource = await stored("playbook")(context, { id });
  const { allowed } = await access.decide(caller, "playbook:bind", resource);
  return all(sql`b.playbook = ${id}`, !allowed && sql`only_for = ${caller.principal}`);
}

export const BINDING_OPERATIONS = [
  operation({
    name: "bind_secret",
    summary: "Give a secret to a playbook's runs, or make it a report destination or a Git login",
    route: "POST /secrets/{id}/bindings",
    status: 201,
    input: z.strictObject({
      id,
      scope_kind: z.enum(SCOPE_KINDS).default("playbook").describe("what it is bound to"),
      scope_id: z.string().max(200).default("").describe("a playbook's id, or OWNER/REPOSITORY"),
      declared_name: name.optional().describe("the [[secret]] it fills; by default its own name"),
      projection_kind: z.enum(PROJECTION_KINDS).optional().describe("by default as the pack says"),
      projection: z.string().max(500).optional()
        .describe("a variable, a path, a destination's key, or how repositories' URLs start"),
    }),
    action: "secret:bind",
    resource,
    async handler(context, input) {
      const scope_id = input.scope_id.toLowerCase();
      return bindSecret(context, await named(context, input), { ...input, scope_id });
    },
    command: { name: "secret-bind", text: (binding) => columns([bindingCells(binding)]) },
  }),
  operation({
    name: "unbind_secret",
    summary: "Remove a binding",
    route: "DELETE /secrets/{id}/bindings/{binding}",
    input: z.strictObject({ id, binding }),
    action: "secret:bind",
    resource,
    handler: async (context, input) =>
      remove(context, input.binding, sql`secret_id = ${(await named(context, input)).id}`),
    command: { name: "secret-unbind", text: ({ id }) => `unbound ${id}` },
  }),
  operation({
    ...playbook,
    name: "list_playbook_bindings",
    summary: "List what is bound to a playbook, whoever owns the secrets",
    route: "GET /playbooks/{id}/bindings",
    handler: async (context, { id }) => ({
      items: await bindingDetails(context, await controlled(context, id)),
    }),
    command: {
      name: "playbook-bindings",
      text: ({ items }) => columns(items.map(bindingCells)) || "none",
    },
  }),
  operation({
    ...playbook,
    name: "unbind_from_playbook",
    summary: "Remove a binding from a playbook, whoever owns the secret",
    route: "DELETE /playbooks/{id}/bindings/{binding}",
    input: playbook.input.extend({ binding }),
    async handler(context, { id, binding }) {
      const own = sql`select from secret_bindings
        where id = ${binding} and only_for = ${context.caller.principal}`;
      if (!await context.db.row(own)) {
        await authorize(context, "playbook:bind", await stored("playbook")(context, { id }));
      }
      return await remove(context, binding, sql`b.playbook = ${id}`);
    },
    command: { name: "playbook-unbind", text: ({ id }) => `unbound ${id}` },
  }),
  operation({
    ...playbook,
    name: "get_playbook_secrets",
    summary: "Show which secrets your launch of a playbook would get, and which it lacks",
    route: "GET /playbooks/{id}/secrets",
    async handler(context, { id }): Promise<{ items: SecretNeed[] }> {
      const { db, caller } = context;
      const { pack_digest, description, owner } = await pinnedPack(db, id);
      const launch = { owner: await ownerOfChild(context, owner), launched_by: caller.actor };
      const scope = await runScope(db, { ...launch, playbook: id, pack_digest });
      return { items: secretNeeds(description.secrets, await bindingsFor(context, scope)) };
    },
    command: {
      name: "playbook-secrets",
      text: ({ items }) =>
        columns(
          items.map((
            { name, state, only_for },
          ) => [name, state, only_for ? `only for ${only_for}` : ""]),
        ) || "none",
    },
  }),
];
