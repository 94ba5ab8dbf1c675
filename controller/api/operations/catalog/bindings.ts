import * as z from "zod";
import { audit } from "../../../access/audit.ts";
import { notFound } from "../../../base/errors.ts";
import { operation } from "../operation.ts";
import { columns, stored } from "../support.ts";
import { pinnedPack } from "../../../catalog/packs/store.ts";
import { sql } from "../../../base/store/sql.ts";
import { ownerOfChild } from "../../../access/teams/ownership.ts";
import { bindSecret } from "../../../catalog/secrets/bind.ts";
import { bindingsFor, secretNeeds } from "../../../catalog/secrets/bindings.ts";
import { bindingCells, id, name, named, resource } from "./secret_fields.ts";
import { secretResource } from "../../../catalog/secrets/registry.ts";
import { runScope } from "../../../catalog/secrets/scope.ts";
import { PROJECTION_KINDS, SCOPE_KINDS, type SecretNeed } from "../../../catalog/secrets/types.ts";

export const BINDING_OPERATIONS = [
  operation({
    name: "bind_secret",
    summary: "Give a secret to a playbook's runs, or make it a report destination or a Git login",
    method: "POST",
    path: "/secrets/{id}/bindings",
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
    method: "DELETE",
    path: "/secrets/{id}/bindings/{binding}",
    input: z.strictObject({ id, binding: z.string().describe("the binding's id") }),
    action: "secret:bind",
    resource,
    handler: (context, input) =>
      context.db.transaction(async () => {
        const secret = await named(context, input);
        const before = await context.db.row(sql`
          delete from secret_bindings where id = ${input.binding} and secret_id = ${secret.id}
          returning scope_kind, scope_id, projection_kind, projection`);
        if (!before) throw notFound("binding", input.binding);
        const resource = secretResource(secret);
        await audit(context, { action: "secret:bind", resource, note: "unbound", before });
        return { id: input.binding };
      }),
    command: { name: "secret-unbind", text: ({ id }) => `unbound ${id}` },
  }),
  operation({
    name: "get_playbook_secrets",
    summary: "Show which secrets your launch of a playbook would get, and which it lacks",
    method: "GET",
    path: "/playbooks/{id}/secrets",
    input: z.strictObject({ id: z.string().describe("the playbook") }),
    action: "playbook:read",
    resource: stored("playbook", "playbooks"),
    async handler(context, { id }): Promise<{ items: SecretNeed[] }> {
      const { db, caller } = context;
      const { pack_digest, description, owner } = await pinnedPack(db, id);
      const launch = { owner: await ownerOfChild(context, owner), launched_by: caller.actor };
      const scope = await runScope(db, { ...launch, playbook: id, pack_digest });
      return { items: secretNeeds(description.secrets, await bindingsFor(db, scope)) };
    },
    command: {
      name: "playbook-secrets",
      text: ({ items }) => columns(items.map(({ name, state }) => [name, state])) || "none",
    },
  }),
];
