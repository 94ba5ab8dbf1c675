import * as z from "zod";
import { audit, type AuditEntry } from "../../../access/audit.ts";
import type { Context } from "../../../base/context.ts";
import { ApiError } from "../../../base/errors.ts";
import { AUDIT_LOG } from "../access/audit.ts";
import { operation } from "../operation.ts";
import { columns, numberPaging, pageText, paging, readPage } from "../support.ts";
import { assignments, matching, sql } from "../../../base/store/sql.ts";
import { BINDING_OPERATIONS } from "./bindings.ts";
import {
  bindingCells,
  description,
  id,
  name,
  named,
  resource,
  value,
  visibility,
} from "./secret_fields.ts";
import {
  createSecret,
  deleteSecret,
  rotateSecret,
  secretResource,
} from "../../../catalog/secrets/registry.ts";
import { type Secret, SECRET_KINDS, type SecretDetail } from "../../../catalog/secrets/types.ts";
import { bindingDetails } from "../../../catalog/secrets/rights.ts";
import { ownerName } from "../../../access/teams/names.ts";
import { namedOwner } from "../../../access/teams/ownership.ts";

async function withUses(context: Context, secret: Secret): Promise<SecretDetail> {
  const providers = await context.db.rows<{ id: string }>(
    sql`select id from providers where secret_id = ${secret.id} order by id`,
  );
  const bindings = await bindingDetails(context, sql`secret_id = ${secret.id}`);
  return { ...secret, bindings, providers: providers.map(({ id }) => id) };
}

const secretText = ({ id, name, version }: Secret) => `${name} (${id}), version ${version}`;

export const SECRET_OPERATIONS = [
  operation({
    name: "list_secrets",
    summary: "List secrets, without their values",
    route: "GET /secrets",
    input: z.strictObject(paging),
    action: "secret:list",
    async handler({ db, access, caller }, input) {
      const where = [await access.visible(caller, "secret")];
      return readPage<Secret>(db, { select: sql`select * from secrets`, where }, input);
    },
    command: {
      name: "secrets",
      text: pageText<Secret>(
        ["ID", "NAME", "OWNER", "KIND", "VISIBILITY", "VERSION"],
        (it) => [it.id, it.name, it.owner, it.kind, it.visibility, it.version],
      ),
    },
  }),
  operation({
    name: "create_secret",
    summary: "Store a secret",
    route: "POST /secrets",
    status: 201,
    input: z.strictObject({
      name: name.describe("unique among its owner's").meta({ examples: ["deploy-token"] }),
      value,
      kind: z.enum(SECRET_KINDS).default("opaque").describe("what it holds"),
      visibility: visibility.default("broker_only"),
      description: description.default(""),
      owner: ownerName.optional().describe("you, or a team that you maintain (default: you)"),
    }),
    action: "secret:create",
    async handler(context, { value, owner: named, ...secret }) {
      const owner = named ? await namedOwner(context, "secret", named) : context.caller.principal;
      return await createSecret(context, { ...secret, owner }, value);
    },
    command: { name: "secret-create", args: ["name"], mcp: false, text: secretText },
  }),
  operation({
    name: "get_secret",
    summary: "Show a secret and where it is bound",
    route: "GET /secrets/{id}",
    input: z.strictObject({ id }),
    action: "secret:read",
    resource,
    handler: async (context, input) => withUses(context, await named(context, input)),
    command: {
      name: "secret",
      text: (it) => `${secretText(it)}\n${columns(it.bindings.map(bindingCells)) || "not bound"}`,
    },
  }),
  operation({
    name: "update_secret",
    summary: "Change a secret's description or visibility",
    route: "PUT /secrets/{id}",
    input: z.strictObject({
      id,
      description: description.optional(),
      visibility: visibility.optional(),
    }),
    action: "secret:update",
    resource,
    handler: (context, input) =>
      context.db.transaction(async () => {
        const secret = await named(context, input);
        const before = { description: secret.description, visibility: secret.visibility };
        const { description = before.description, visibility = before.visibility } = input;
        const after = { description, visibility };
        await context.db.rows(
          sql`update secrets set ${assignments(after)} where id = ${secret.id}`,
        );
        const resource = secretResource(secret);
        await audit(context, { action: "secret:update", resource, before, after });
        return { ...secret, ...after };
      }),
    command: { name: "secret-update", mcp: false, text: secretText },
  }),
  operation({
    name: "rotate_secret",
    summary: "Give a secret a new value, which runs get from their next start",
    route: "POST /secrets/{id}/rotate",
    input: z.strictObject({ id, value }),
    action: "secret:rotate",
    resource,
    handler: async (context, input) =>
      rotateSecret(context, await named(context, input), input.value),
    command: { name: "secret-rotate", mcp: false, text: secretText },
  }),
  operation({
    name: "delete_secret",
    summary: "Delete a secret that nothing uses",
    route: "DELETE /secrets/{id}",
    input: z.strictObject({ id }),
    action: "secret:delete",
    resource,
    async handler(context, input) {
      const secret = await withUses(context, await named(context, input));
      const users = [
        ...secret.bindings.map((it) => `the ${it.scope_kind} ${it.scope_id}`.trim()),
        ...secret.providers.map((id) => `the provider ${id}`),
      ];
      if (users.length > 0) {
        throw new ApiError(409, `"${secret.name}" is used by ${users.join(", ")}; unbind it first`);
      }
      await deleteSecret(context, secret);
      return { id: secret.id };
    },
    command: { name: "secret-delete", mcp: false, text: ({ id }) => `deleted ${id}` },
  }),
  operation({
    name: "get_secret_audit",
    summary: "List a secret's changes and deliveries, newest first",
    route: "GET /secrets/{id}/audit",
    input: z.strictObject({ id, ...numberPaging }),
    action: "secret:read",
    resource,
    async handler(context, input) {
      const where = [
        matching({ resource_type: "secret", resource_id: (await named(context, input)).id }),
      ];
      return readPage<AuditEntry>(context.db, { ...AUDIT_LOG, where }, input);
    },
    command: {
      name: "secret-audit",
      text: pageText<AuditEntry>(
        ["AT", "ACTOR", "ACTION", "NOTE"],
        (it) => [it.at, it.actor, it.action, it.allowed ? it.note : "denied"],
      ),
    },
  }),
  ...BINDING_OPERATIONS,
];
