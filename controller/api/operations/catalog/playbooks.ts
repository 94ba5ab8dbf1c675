import * as z from "zod";
import { slug } from "../../../base/slug.ts";
import type { JsonObject } from "../../../../dsl/json.ts";
import { examples, registerExample } from "../../../catalog/packs/examples.ts";
import { storeFromGit } from "../../../catalog/packs/from_git.ts";
import { MAX_PACK_BYTES } from "../../../catalog/packs/job.ts";
import { findPlaybook, register } from "../../../catalog/packs/register.ts";
import { packDescription, packFile, storePack } from "../../../catalog/packs/store.ts";
import type { PackDescription, Playbook } from "../../../base/pack_types.ts";
import { sql } from "../../../base/store/sql.ts";
import { operation } from "../operation.ts";
import { download } from "../replies.ts";
import {
  BY_ID,
  columns,
  every,
  NO_INPUT,
  pageText,
  paging,
  stored,
  visiblePage,
} from "../support.ts";

export type PlaybookDetail = Playbook & PackDescription;

export interface PlaybookSchema {
  schema: JsonObject;
  schema_digest: string;
}

const named = { id: slug, description: z.string().max(2000).optional().describe("what it does") };
const resource = stored("playbook", "playbooks");
const reading = { method: "GET", input: BY_ID, action: "playbook:read", resource } as const;
const creating = { action: "playbook:create", resource: every("playbook"), status: 201 } as const;
const gitWord = z.string().min(1).max(2000).regex(/^[^-\0][^\0]*$/, "must not start with a hyphen");

function registered({ id, pack_digest }: Playbook): string {
  return `registered ${id} at ${pack_digest}`;
}

export const PLAYBOOK_OPERATIONS = [
  operation({
    name: "list_playbooks",
    summary: "List playbooks and research packs",
    method: "GET",
    path: "/playbooks",
    input: z.strictObject(paging),
    action: "playbook:list",
    resource: every("playbook"),
    handler(context, input) {
      const select = sql`select * from playbooks`;
      return visiblePage<Playbook>(context, { type: "playbook", select }, input);
    },
    command: {
      name: "playbooks",
      text: pageText<Playbook>(["ID", "LANE", "DESCRIPTION"], (p) => [p.id, p.lane, p.description]),
    },
  }),
  operation({
    ...creating,
    name: "register_playbook",
    summary: "Register a pack from Git, or pin an id to a newer commit",
    method: "POST",
    path: "/playbooks",
    input: z.strictObject({
      ...named,
      repo: gitWord.describe("the repository's URL"),
      ref: gitWord.optional().describe("a branch, tag or commit (default: HEAD)"),
      path: gitWord.optional().describe("the pack's folder (default: the top)"),
      secret: z.string().optional().describe("the name of a secret with the repository's login"),
    }),
    async handler(context, input) {
      const { source, pack } = await storeFromGit(context, input);
      return await register(context, input, source, pack);
    },
    command: { name: "playbook-register", args: ["id", "repo"], text: registered },
  }),
  operation({
    ...creating,
    name: "upload_playbook",
    summary: "Register a pack from a gzipped tar of its folder",
    method: "PUT",
    path: "/playbooks/{id}/pack",
    input: z.strictObject(named),
    upload: { type: "application/gzip", limitBytes: MAX_PACK_BYTES },
    handler: async (context, input) =>
      await register(context, input, { kind: "upload" }, await storePack(context, context.body!)),
    command: { name: "playbook-upload", mcp: false, text: registered },
  }),
  operation({
    name: "list_examples",
    summary: "List the bundled example packs, which need no model",
    method: "GET",
    path: "/examples",
    input: NO_INPUT,
    action: "playbook:list",
    resource: every("playbook"),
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
    method: "POST",
    path: "/examples/{name}/register",
    input: z.strictObject({ name: z.string(), id: slug.optional().describe("default: its name") }),
    handler: (context, { name, id }) => registerExample(context, name, id),
    command: { name: "example-register", text: registered },
  }),
  operation({
    ...reading,
    name: "get_playbook",
    summary: "A playbook with its parameters, graph and files",
    path: "/playbooks/{id}",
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
    ...reading,
    name: "playbook_schema",
    summary: "A playbook's parameters as JSON Schema",
    path: "/playbooks/{id}/schema",
    async handler({ db }, { id }): Promise<PlaybookSchema> {
      const { pack_digest, schema_digest } = await findPlaybook(db, id);
      return { schema: (await packDescription(db, pack_digest)).schema, schema_digest };
    },
    command: { name: "playbook-schema", text: ({ schema }) => JSON.stringify(schema, null, 2) },
  }),
  operation({
    ...reading,
    name: "playbook_file",
    summary: "One file of a playbook's pack",
    path: "/playbooks/{id}/files/{path}",
    input: BY_ID.extend({ path: z.string() }),
    produces: "application/octet-stream",
    handler: async ({ db }, { id, path }) =>
      download(await packFile(db, (await findPlaybook(db, id)).pack_digest, path), path),
    command: { name: "playbook-file" },
  }),
  operation({
    name: "delete_playbook",
    summary: "Remove a playbook and its schedules; its runs stay",
    method: "DELETE",
    path: "/playbooks/{id}",
    input: BY_ID,
    action: "playbook:delete",
    resource,
    async handler({ db }, { id }) {
      await db.rows(sql`delete from playbooks where id = ${id}`);
      return { id };
    },
    command: { name: "playbook-delete", text: ({ id }) => `removed ${id}` },
  }),
];
