import * as z from "zod";
import { audit } from "../../../access/audit.ts";
import { ACTIONS } from "../../../base/actions.ts";
import { ADMIN_TEAM, type Resource } from "../../../base/auth_types.ts";
import type { Context } from "../../../base/context.ts";
import { FIXED_RULES } from "../../../access/policy/default_set.ts";
import { SCHEMA } from "../../../access/policy/schema.ts";
import { POLICY_SETS, type PolicySet, policySet } from "../../../access/policy/sets.ts";
import { sha256 } from "../../../base/store/ids.ts";
import { sql, values } from "../../../base/store/sql.ts";
import { changeAccess } from "../../../access/teams/store.ts";
import { operation } from "../operation.ts";
import { pageText, paging, readPage } from "../support.ts";
import { readStanding } from "../../../access/teams/standing.ts";

const bySet = z.strictObject({
  id: z.string().max(100).meta({
    description: "a set's digest, or `default`",
    examples: ["default"],
  }),
});

const RULES = z.string().max(65_536).meta({ description: "the rules", examples: ["RULES"] });

/** The text as it is stored, if it is a valid set that the caller could undo. */
async function checked(context: Context, given: string): Promise<string> {
  const text = given.toWellFormed().replace(/^\uFEFF/, "").replaceAll("\r\n", "\n")
    .replaceAll("\0", "\uFFFD");
  const { who } = await readStanding(context, context.caller);
  const author = { who, credential: context.caller.credential };
  (await import("../../../access/policy/check.ts")).checkSet(text, author);
  return text;
}

function setResource(id: string): Resource {
  return { type: "policy_set", id, owner: ADMIN_TEAM };
}

async function storedSet({ db }: Context, { id }: { id: string }): Promise<Resource> {
  return setResource((await policySet(db, id)).id);
}

export const POLICY_OPERATIONS = [
  operation({
    name: "list_actions",
    summary: "List the actions that a policy can name",
    route: "GET /authz/actions",
    action: "platform:read",
    handler: () => ({ actions: ACTIONS }),
  }),
  operation({
    name: "get_policy_schema",
    summary: "Show the Cedar schema, and the rules that are added to every policy set",
    route: "GET /authz/schema",
    action: "platform:read",
    handler: () => ({ schema: SCHEMA, fixed_rules: FIXED_RULES }),
    command: { name: "policy-schema", text: ({ schema }) => schema.trimEnd() },
  }),
  operation({
    name: "list_policy_sets",
    summary: "List policy sets",
    route: "GET /authz/policy-sets",
    input: z.strictObject(paging),
    action: "policy_set:list",
    async handler({ db, access, caller }, input) {
      const columns = { id: sql`id`, owner: sql`${ADMIN_TEAM}::text` };
      const where = [await access.visible(caller, "policy_set", columns)];
      const select =
        sql`select id, description, created_by, created_at, active from ${POLICY_SETS}`;
      return readPage<Omit<PolicySet, "text">>(db, { select, where }, input);
    },
    command: {
      name: "policies",
      text: pageText<Omit<PolicySet, "text">>(
        ["ID", "ACTIVE", "CREATED", "DESCRIPTION"],
        (set) => [set.id, set.active ? "yes" : "no", set.created_at, set.description],
      ),
    },
  }),
  operation({
    name: "get_policy_set",
    summary: "Show a policy set's rules",
    route: "GET /authz/policy-sets/{id}",
    input: bySet,
    action: "policy_set:read",
    resource: storedSet,
    handler: ({ db }, { id }) => policySet(db, id),
    command: { name: "policy", text: ({ text }) => text.trimEnd() },
  }),
  operation({
    name: "check_policy_set",
    summary: "Check a set of Cedar rules, without storing it",
    route: "POST /authz/check",
    input: z.strictObject({ text: RULES }),
    audited: false,
    action: "policy_set:create",
    handler: async (context, { text }) => ({ id: sha256(await checked(context, text)) }),
    command: { name: "policy-check", text: () => "valid" },
  }),
  operation({
    name: "create_policy_set",
    summary: "Check a set of Cedar rules and store it, without activating it",
    route: "POST /authz/policy-sets",
    status: 201,
    input: z.strictObject({
      text: RULES,
      description: z.string().max(500).default("").describe("what the set is for"),
    }),
    action: "policy_set:create",
    async handler(context, input) {
      const { db, caller } = context;
      const text = await checked(context, input.text);
      const id = sha256(text);
      const row = { id, text, description: input.description, created_by: caller.actor };
      await db.transaction(async () => {
        const insert = sql`insert into policy_sets ${values(row)} on conflict do nothing`;
        if (!await db.row(sql`${insert} returning id`)) return;
        await audit(context, { action: "policy_set:create", resource: setResource(id) });
      });
      return await policySet(db, id);
    },
    command: { name: "policy-create", text: ({ id }) => id },
  }),
  operation({
    name: "activate_policy_set",
    summary: "Put a policy set in force",
    route: "POST /authz/policy-sets/{id}/activate",
    input: bySet,
    action: "policy_set:activate",
    resource: storedSet,
    async handler(context, { id }) {
      const { db } = context;
      await checked(context, (await policySet(db, id)).text);
      return await changeAccess(context, async () => {
        const before = await db.row(sql`select id from ${POLICY_SETS} where active`);
        await db.rows(sql`update policy_sets set active = false where active`);
        await db.rows(sql`update policy_sets set active = true where id = ${id}`);
        const resource = setResource(id);
        await audit(context, { action: "policy_set:activate", resource, before, after: { id } });
        return await policySet(db, id);
      });
    },
    command: { name: "policy-activate", text: ({ id }) => `${id} is active` },
  }),
];
