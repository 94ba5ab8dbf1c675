import * as z from "zod";
import type { Resource } from "../../../base/auth_types.ts";
import type { JsonObject } from "../../../../dsl/json.ts";
import { examples, registerExample } from "../../../catalog/packs/examples.ts";
import { storeFromGit } from "../../../catalog/packs/from_git.ts";
import { MAX_PACK_BYTES } from "../../../catalog/packs/inspect.ts";
import { deletePlaybook, register } from "../../../catalog/packs/register.ts";
import {
  compilePack,
  packDescription,
  packFile,
  pinnedPack,
  storePack,
} from "../../../catalog/packs/store.ts";
import type { PackApproval, PackDescription, Playbook } from "../../../base/pack_types.ts";
import { sql } from "../../../base/store/sql.ts";
import { operation } from "../operation.ts";
import { download } from "../replies.ts";
import { BY_ID, columns, pageText, paging, readPage, stored } from "../support.ts";
import {
  approvePack,
  AWAITS_APPROVAL,
  findPackApproval,
  findPlaybook,
  playbookResource,
  PLAYBOOKS,
} from "../../../catalog/packs/playbooks.ts";
import { ownerName, slug } from "../../../access/teams/names.ts";
import type { Context } from "../../../base/context.ts";
import { ApiError } from "../../../base/errors.ts";
import { audit } from "../../../access/audit.ts";
import { digestLabel, plural } from "../../../../engine/base/text/format.ts";

export type PlaybookDetail = Playbook & PackDescription;

export interface PlaybookExposure extends Pick<PackDescription, "exposure"> {
  pack_digest: string;
  /** Each way in which the pack leaves confinement. */
  unconfined: string[];
  approval: PackApproval | null;
}

export interface PlaybookSchema {
  schema: JsonObject;
  schema_digest: string;
}

const owner = ownerName.optional().describe(
  "who owns a new one (default: you); team:platform-administrators offers it to everyone",
);
const named = {
  id: slug,
  description: z.string().max(2000).optional().describe("what it does"),
  owner,
  replace: z.boolean().default(true).describe("update the playbook of that id, if there is one"),
};
const byDigest = BY_ID.extend({
  pack_digest: z.string().max(100).describe("of the pack that you have reviewed"),
});
const creating = { action: "playbook:create", status: 201 } as const;
/** For a path that names one which may not exist yet. */
const anyPlaybook = (): Resource => ({ type: "playbook" });
export const gitWord = z.string().min(1).max(2000).regex(
  /^[^-\0][^\0]*$/,
  "must not start with a hyphen",
);

function registered({ id, pack_digest, owner, awaits_approval }: Playbook): string {
  const wait =
    `\nit leaves confinement, and waits for an administrator: crux playbook-exposure ${id}`;
  return `registered ${id} at ${pack_digest}, for ${owner}${awaits_approval ? wait : ""}`;
}

async function loadExposure(context: Context, id: string): Promise<PlaybookExposure> {
  const { db } = context;
  const { pack_digest, description } = await pinnedPack(db, id);
  const { exposure, unconfined = [] } = description.exposure
    ? description
    : await compilePack(context, pack_digest);
  return {
    pack_digest,
    unconfined,
    exposure,
    approval: await findPackApproval(db, id, pack_digest) ?? null,
  };
}

function exposureText({ pack_digest, unconfined, exposure, approval }: PlaybookExposure): string {
  return [
    JSON.stringify(exposure, null, 2),
    ...unconfined.map((way) => `leaves confinement: ${way}`),
    `${pack_digest} is ${approval ? "" : "not "}approved`,
  ].join("\n");
}

export const PLAYBOOK_OPERATIONS = [
  operation({
    name: "list_playbooks",
    summary: "List playbooks and research packs",
    route: "GET /playbooks",
    input: z.strictObject({
      ...paging,
      awaits_approval: z.boolean().optional().describe("only those that wait for an administrator"),
    }),
    action: "playbook:list",
    async handler({ db, access, caller }, { awaits_approval, ...input }) {
      const where = [await access.visible(caller, "playbook"), awaits_approval && AWAITS_APPROVAL];
      return readPage<Playbook>(db, { select: PLAYBOOKS, where }, input);
    },
    command: {
      name: "playbooks",
      text: pageText<Playbook>(
        ["ID", "LANE", "DESCRIPTION"],
        (p) => [p.id, p.awaits_approval ? `${p.lane}, awaits approval` : p.lane, p.description],
      ),
    },
  }),
  operation({
    ...creating,
    name: "register_playbook",
    summary: "Register a pack from Git, or pin an id to a newer commit",
    route: "POST /playbooks",
    input: z.strictObject({
      ...named,
      repo: gitWord.describe("the repository's URL"),
      ref: gitWord.optional().describe("a branch, tag or commit (default: HEAD)"),
      path: gitWord.optional().describe("the pack's folder (default: the top)"),
      secret: z.string().optional().describe("the name of a secret with the repository's login"),
    }),
    handler: (context, input) =>
      register(context, input, (vouched) => storeFromGit(context, input, vouched)),
    command: { name: "playbook-register", args: ["id", "repo"], text: registered },
  }),
  operation({
    ...creating,
    name: "upload_playbook",
    summary: "Register a pack from a gzipped tar of its folder",
    route: "PUT /playbooks/{id}/pack",
    input: z.strictObject(named),
    upload: { type: "application/gzip", limitBytes: MAX_PACK_BYTES },
    resource: anyPlaybook,
    handler: (context, input) =>
      register(context, input, async () => ({
        source: { kind: "upload" },
        pack: await storePack(context, context.body!),
      })),
    command: { name: "playbook-upload", mcp: false, text: registered },
  }),
  operation({
    name: "list_examples",
    summary: "List the bundled example packs, which need no model",
    route: "GET /examples",
    action: "playbook:list",
    handler: () => ({ items: examples() }),
    command: {
      name: "examples",
      text: ({ items }) => columns(items.map(({ name, description }) => [name, description])),
    },
  }),
  operation({
    ...creating,
    name: "register_example",
    summary: "Register a bundled example",
    route: "POST /examples/{name}/register",
    input: z.strictObject({
      name: z.string(),
      id: slug.optional().describe("default: its name"),
      owner,
    }),
    resource: anyPlaybook,
    handler: registerExample,
    command: { name: "example-register", text: registered },
  }),
  operation({
    name: "get_playbook",
    summary: "A playbook with its parameters, graph and files",
    route: "GET /playbooks/{id}",
    action: "playbook:read",
    async handler({ db }, { id }): Promise<PlaybookDetail> {
      const playbook = await findPlaybook(db, id);
      return { ...await packDescription(db, playbook.pack_digest), ...playbook };
    },
    command: {
      name: "playbook",
      text: ({ id, lane, owner, description, pack_digest, graph }) =>
        columns(Object.entries({
          id,
          lane,
          owner,
          description,
          pack: pack_digest,
          tasks: graph?.tasks.map(({ name }) => name).join(", "),
        })),
    },
  }),
  operation({
    name: "playbook_schema",
    summary: "A playbook's parameters as JSON Schema",
    route: "GET /playbooks/{id}/schema",
    action: "playbook:read",
    async handler({ db }, { id }): Promise<PlaybookSchema> {
      const { pack_digest, schema_digest } = await findPlaybook(db, id);
      return { schema: (await packDescription(db, pack_digest)).schema, schema_digest };
    },
    command: { name: "playbook-schema", text: ({ schema }) => JSON.stringify(schema, null, 2) },
  }),
  operation({
    name: "playbook_file",
    summary: "One file of a playbook's pack",
    route: "GET /playbooks/{id}/files/{path}",
    produces: "application/octet-stream",
    action: "playbook:read",
    handler: async ({ db }, { id, path }) =>
      download(await packFile(db, (await findPlaybook(db, id)).pack_digest, path), path),
    command: { name: "playbook-file" },
  }),
  operation({
    name: "playbook_exposure",
    summary: "What a playbook's pack can reach, where it leaves confinement, and who approved that",
    route: "GET /playbooks/{id}/exposure",
    action: "playbook:read",
    handler: (context, { id }) => loadExposure(context, id),
    command: { name: "playbook-exposure", text: exposureText },
  }),
  operation({
    name: "approve_playbook",
    summary: "Let a pack leave confinement, and have what is bound to the platform",
    route: "PUT /playbooks/{id}/approval",
    input: byDigest,
    action: "playbook:approve",
    handler: (context, { id, pack_digest }) =>
      context.db.transaction(async () => {
        const playbook = await findPlaybook(context.db, id);
        if (playbook.pack_digest !== pack_digest) {
          throw new ApiError(409, `"${id}" is at ${playbook.pack_digest} now; review it again`);
        }
        await approvePack(context, playbook);
        const { unconfined } = await packDescription(context.db, pack_digest);
        await audit(context, {
          action: "playbook:approve",
          resource: playbookResource(playbook),
          note: `approved ${digestLabel(playbook.pack_digest)}`,
          after: { pack_digest, unconfined },
        });
        return { id, pack_digest };
      }),
    command: {
      name: "playbook-approve",
      args: ["id", "pack_digest"],
      mcp: false,
      text: ({ id, pack_digest }) => `approved ${id} at ${pack_digest}`,
    },
  }),
  operation({
    name: "revoke_playbook_approval",
    summary: "Take back the approval of every version of a playbook",
    route: "DELETE /playbooks/{id}/approval",
    action: "playbook:approve",
    handler: (context, { id }) =>
      context.db.transaction(async () => {
        const before = await context.db.rows(
          sql`delete from pack_approvals where playbook = ${id} returning *`,
        );
        const entry = { note: `took back ${plural(before.length, "approval")}`, before };
        const playbook = await stored("playbook")(context, { id });
        await audit(context, { ...entry, action: "playbook:approve", resource: playbook });
        return { id };
      }),
    command: { name: "playbook-unapprove", mcp: false, text: ({ id }) => `${id} is not approved` },
  }),
  operation({
    name: "delete_playbook",
    summary: "Remove a playbook and its schedules; its runs stay",
    route: "DELETE /playbooks/{id}",
    action: "playbook:delete",
    async handler(context, { id }) {
      await deletePlaybook(context, id);
      return { id };
    },
    command: { name: "playbook-delete", text: ({ id }) => `removed ${id}` },
  }),
];
