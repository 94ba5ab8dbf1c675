// Human gates. Answering one is no MCP tool, and a run's token cannot do it either.

import { Buffer } from "node:buffer";
import * as z from "zod";
import { isObject, objectOf, tryParseJson } from "../../../../dsl/json.ts";
import type { Evidence } from "../../../../engine/journal/gates.ts";
import type { Resource } from "../../../base/auth_types.ts";
import type { Context } from "../../../base/context.ts";
import { invalid, notFound } from "../../../base/errors.ts";
import { all, sql } from "../../../base/store/sql.ts";
import {
  answerDecision,
  type Decision,
  findDecision,
  IS_OPEN,
  openDecision,
  readDecisions,
  readEvidence,
} from "../../../runs/decisions.ts";
import { operation } from "../operation.ts";
import { download } from "../replies.ts";
import { BY_ID, columns } from "../support.ts";

/** The evidence's 16 MiB, as a string within JSON. */
const MAX_OPENING_BYTES = 40 << 20;
const SHOWN_INLINE = /^(text\/html|image\/(svg\+xml|png|jpeg|gif|webp))$/;
const SANDBOXED =
  "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'";

export type ListedDecision = Decision & { may_answer: boolean };
export type DecisionDetail = ListedDecision & { evidence: Evidence };

const file = z.object({ path: z.string(), media_type: z.string(), base64: z.string() });
/** As much of it as the pages rely on. */
const evidence = z.object({
  inputs: z.record(z.string(), z.object({ status: z.string(), files: z.array(file).optional() })),
  run: z.object({ spent_usd: z.number() }),
  gated: z.array(z.object({ name: z.string(), question: z.string(), labels: z.array(z.string()) })),
  diff: z.string(),
  review: z.string().optional(),
});
const opening = z.object({
  task: z.string().min(1).max(1000),
  questions: z.array(z.object({
    id: z.string().regex(/^\w{1,64}$/),
    ask: z.string(),
    options: z.array(z.object({ label: z.string(), description: z.string().optional() })),
    multiple: z.boolean(),
  })).min(1),
  evidence: z.string().refine((text) => evidence.safeParse(tryParseJson(text)).success),
  evidence_digest: z.string(),
  expires_at: z.iso.datetime().nullable(),
});

/** `z.record` would drop `__proto__`. */
const labels = z.unknown().transform((given, context) => {
  const entries = Object.entries(isObject(given) ? given : {}).map(([id, it]) =>
    [id, [it].flat()] as const
  );
  if (
    isObject(given) && entries.every(([, it]) => it.every((label) => typeof label === "string"))
  ) {
    return objectOf(entries) as Record<string, string[]>;
  }
  context.addIssue({
    code: "custom",
    message: "must give each question a label, or a list of them",
  });
  return z.NEVER;
}).meta({
  type: "object",
  additionalProperties: {
    anyOf: [{ type: "string" }, { type: "array", items: { type: "string" } }],
  },
  description: "each question's label, or a list of them",
});

function askingRun({ run_id, owner }: Decision): Resource {
  return { type: "run", id: run_id, owner };
}

/** A stranger is told of a decision what they would be told of one that does not exist. */
async function resource(
  { db, access, caller }: Context,
  { id }: { id: string },
): Promise<Resource> {
  const run = askingRun(await findDecision(db, id));
  if (!(await access.decide(caller, "run:read", run)).allowed) throw notFound("decision", id);
  return run;
}

async function withRight({ access, caller }: Context, decision: Decision): Promise<ListedDecision> {
  const { allowed } = await access.decide(caller, "run:approve", askingRun(decision));
  return { ...decision, may_answer: allowed };
}

function decisionText(
  { id, task, state, questions, evidence_digest, evidence }: DecisionDetail,
): string {
  return [
    `${id} ${task}: ${state}`,
    evidence.review,
    evidence.diffstat,
    ...questions.map(({ id, ask, options }) =>
      `${id}: ${ask} (${options.map(({ label }) => label).join(", ")})`
    ),
    `evidence digest: ${evidence_digest}`,
  ].filter(Boolean).join("\n");
}

export const DECISION_OPERATIONS = [
  operation({
    name: "open_decision",
    summary: "From a run: a gate that waits for a person, with its evidence",
    route: "POST /runs/{id}/decisions",
    upload: { type: "application/json", limitBytes: MAX_OPENING_BYTES },
    action: "run:publish",
    async handler(context, { id }) {
      const { data, error } = opening.safeParse(
        tryParseJson(await new Response(context.body).text()),
      );
      if (error) throw invalid(error.issues[0].path.join("."), "the body does not describe a gate");
      return await openDecision(context, id, data);
    },
  }),
  operation({
    name: "list_decisions",
    summary: "The gates that wait for an answer, oldest first",
    route: "GET /decisions",
    input: z.strictObject({ run: z.string().optional().describe("only those of this run") }),
    action: "run:list",
    async handler(context, { run }): Promise<{ open: ListedDecision[] }> {
      const { db, access, caller } = context;
      const visible = await access.visible(caller, "run", { id: sql`run_id`, owner: sql`owner` });
      const open = await readDecisions(db, all(IS_OPEN, visible, run && sql`run_id = ${run}`));
      return { open: await Promise.all(open.map((decision) => withRight(context, decision))) };
    },
    command: {
      name: "decisions",
      text: ({ open }) =>
        columns(open.map((it) => [it.id, it.playbook, it.task, it.opened_at])) || "none",
    },
  }),
  operation({
    name: "get_decision",
    summary: "A gate with its questions and evidence",
    route: "GET /decisions/{id}",
    action: "run:read",
    resource,
    handler: async (context, { id }): Promise<DecisionDetail> => ({
      ...await withRight(context, await findDecision(context.db, id)),
      evidence: await readEvidence(context.db, id),
    }),
    command: { name: "decision", text: decisionText },
  }),
  operation({
    name: "decision_file",
    summary: "A file of a gate's evidence. A page or a picture can run nothing and reach nothing",
    route: "GET /decisions/{id}/files/{key}",
    input: BY_ID.extend({ key: z.string().describe("the task, a slash and the file's path") }),
    produces: "application/octet-stream",
    action: "run:read",
    resource,
    async handler({ db }, { id, key }) {
      const found = Object.entries((await readEvidence(db, id)).inputs)
        .flatMap(([task, { files = [] }]) => files.filter(({ path }) => `${task}/${path}` === key))
        .at(0);
      if (!found) throw notFound("file", key);
      const bytes = Buffer.from(found.base64, "base64");
      if (!SHOWN_INLINE.test(found.media_type)) return download(bytes, key);
      const type = found.media_type.replace("text/html", "$&; charset=utf-8");
      return new Response(bytes, {
        headers: { "content-type": type, "content-security-policy": SANDBOXED },
      });
    },
  }),
  operation({
    name: "answer_decision",
    summary: "Answer a gate",
    route: "POST /decisions/{id}/answer",
    input: BY_ID.extend({
      labels,
      evidence_digest: z.string().describe("of the evidence that you read"),
      note: z.string().optional().describe("a remark that the tasks after the gate can read"),
    }),
    action: "run:approve",
    resource,
    handler: (context, { id, ...answer }) => answerDecision(context, id, answer),
    command: { name: "answer", mcp: false, text: ({ task }) => `answered ${task}` },
  }),
];
