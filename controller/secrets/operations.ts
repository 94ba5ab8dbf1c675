import { Buffer } from "node:buffer";
import * as z from "zod";
import { audit, type AuditEntry } from "../audit/mod.ts";
import type { Context } from "../context.ts";
import { ApiError, notFound } from "../errors.ts";
import { operation } from "../operations/operation.ts";
import {
  columns,
  every,
  numberPaging,
  page,
  pageText,
  paging,
  stored,
} from "../operations/support.ts";
import { all, assignments, sql } from "../store/sql.ts";
import { bindSecret, pinnedPack } from "./bind.ts";
import { bindingsFor, needsOf, readBindings } from "./bindings.ts";
import { createSecret, deleteSecret, findSecret, resourceOf, rotateSecret } from "./registry.ts";
import { runScope } from "./scope.ts";
import {
  PROJECTION_KINDS,
  SCOPE_KINDS,
  type Secret,
  SECRET_KINDS,
  type SecretBinding,
  type SecretDetail,
  type SecretNeed,
  VISIBILITIES,
} from "./types.ts";

/** It travels in a variable, which Linux limits to 128 KiB. */
const MAX_VALUE_KIB = 64;

const name = z.string().regex(
  /^\w[\w.-]{0,95}$/,
  "must be 1 to 96 letters, digits, dots, _ or -, and not start with a dot or -",
);
const id = z.string().describe("the secret's id, or its name if it is yours")
  .meta({ examples: ["deploy-token"] });
const value = z.string()
  .refine((text) => Buffer.byteLength(text) <= MAX_VALUE_KIB * 1024, `is over ${MAX_VALUE_KIB} KiB`)
  .refine((text) => !text.includes("\0") && text.isWellFormed(), "must be text; use base64")
  .describe("its value").meta({ writeOnly: true });
const description = z.string().max(500).describe("what it is for");
const visibility = z.enum(VISIBILITIES).describe("whether agent turns get it");

const named = ({ db, caller }: Context, { id }: { id: string }) =>
  findSecret(db, id, caller.principal);
const resource = async (context: Context, input: { id: string }) =>
  resourceOf(await named(context, input));

async function detailOf({ db }: Context, secret: Secret): Promise<SecretDetail> {
  const providers = await db.rows<{ id: string }>(
    sql`select id from providers where secret_id = ${secret.id} order by id`,
  );
  const bindings = await readBindings(db, sql`secret_id = ${secret.id}`);
  return { ...secret, bindings, providers: providers.map(({ id }) => id) };
}

const secretText = ({ id, name, version }: Secret) => `${name} (${id}), version ${version}`;
const bindingCells = (binding: SecretBinding) => [
  binding.id,
  `${binding.scope_kind} ${binding.scope_id}`,
  `${binding.projection_kind} ${binding.projection}`,
  binding.stale ? "stale: bind it again" : `for ${binding.only_for ?? "every launch"}`,
];

export const SECRET_OPERATIONS = [
  operation({
    name: "list_secrets",
    summary: "List secrets, without their values",
    method: "GET",
    path: "/secrets",
    input: z.strictObject(paging),
    action: "secret:list",
    resource: every("secret"),
    async handler({ db, access, caller }, { cursor, limit }) {
      const where = all(await access.visible(caller, "secret"), cursor && sql`id > ${cursor}`);
      const query = sql`select * from secrets where ${where} order by id limit ${limit + 1}`;
      return page(await db.rows<Secret>(query), limit);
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
    method: "POST",
    path: "/secrets",
    status: 201,
    input: z.strictObject({
      name: name.describe("unique among its owner's").meta({ examples: ["deploy-token"] }),
      value,
      kind: z.enum(SECRET_KINDS).default("opaque").describe("what it holds"),
      visibility: visibility.default("broker_only"),
      description: description.default(""),
    }),
    action: "secret:create",
    resource: every("secret"),
    handler: (context, { value, ...secret }) => createSecret(context, secret, value),
    command: { name: "secret-create", args: ["name"], mcp: false, text: secretText },
  }),
  operation({
    name: "get_secret",
    summary: "Show a secret and where it is bound",
    method: "GET",
    path: "/secrets/{id}",
    input: z.strictObject({ id }),
    action: "secret:read",
    resource,
    handler: async (context, input) => detailOf(context, await named(context, input)),
    command: {
      name: "secret",
      text: (it) => `${secretText(it)}\n${columns(it.bindings.map(bindingCells)) || "not bound"}`,
    },
  }),
  operation({
    name: "update_secret",
    summary: "Change a secret's description or visibility",
    method: "PUT",
    path: "/secrets/{id}",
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
        const resource = resourceOf(secret);
        await audit(context, { action: "secret:update", resource, before, after });
        return { ...secret, ...after };
      }),
    command: { name: "secret-update", mcp: false, text: secretText },
  }),
  operation({
    name: "rotate_secret",
    summary: "Give a secret a new value, which runs get from their next start",
    method: "POST",
    path: "/secrets/{id}/rotate",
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
    method: "DELETE",
    path: "/secrets/{id}",
    input: z.strictObject({ id }),
    action: "secret:delete",
    resource,
    async handler(context, input) {
      const secret = await detailOf(context, await named(context, input));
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
        const resource = resourceOf(secret);
        await audit(context, { action: "secret:bind", resource, note: "unbound", before });
        return { id: input.binding };
      }),
    command: { name: "secret-unbind", text: ({ id }) => `unbound ${id}` },
  }),
  operation({
    name: "get_secret_audit",
    summary: "List a secret's changes and deliveries, newest first",
    method: "GET",
    path: "/secrets/{id}/audit",
    input: z.strictObject({ id, ...numberPaging }),
    action: "secret:read",
    resource,
    async handler(context, { id, cursor, limit }) {
      const where = all(
        sql`resource_type = 'secret' and resource_id = ${(await named(context, { id })).id}`,
        cursor && sql`id < ${Number(cursor)}`,
      );
      const query = sql`select * from audit where ${where} order by id desc limit ${limit + 1}`;
      return page(await context.db.rows<AuditEntry>(query), limit);
    },
    command: {
      name: "secret-audit",
      text: pageText<AuditEntry>(
        ["AT", "ACTOR", "ACTION", "NOTE"],
        (it) => [it.at, it.actor, it.action, it.allowed ? it.note : "denied"],
      ),
    },
  }),
  operation({
    name: "get_playbook_secrets",
    summary: "Show which secrets your launch of a playbook would get, and which it lacks",
    method: "GET",
    path: "/playbooks/{id}/secrets",
    input: z.strictObject({ id: z.string().describe("the playbook") }),
    action: "playbook:read",
    resource: stored("playbook", "playbooks"),
    async handler({ db, caller }, { id }): Promise<{ items: SecretNeed[] }> {
      const { pack_digest, description } = await pinnedPack(db, id);
      const scope = await runScope(db, { owner: caller.principal, playbook: id, pack_digest });
      return { items: needsOf(description.secrets, await bindingsFor(db, scope)) };
    },
    command: {
      name: "playbook-secrets",
      text: ({ items }) => columns(items.map(({ name, state }) => [name, state])) || "none",
    },
  }),
];
