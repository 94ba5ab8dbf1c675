// What a run does with its token.

import * as z from "zod";
import { EVIDENCE, type EvidenceKind } from "../../../../engine/runtime/evidence/protocol.ts";
import { notFound } from "../../../base/errors.ts";
import { takeReport } from "../../../runs/evidence/reports.ts";
import { addResults, LASTING, readUpload, storeUpload } from "../../../runs/evidence/uploads.ts";
import { packArchive } from "../../../catalog/packs/store.ts";
import { operation } from "../operation.ts";
import { download } from "../replies.ts";
import { withEvidence } from "./support.ts";
import { GZIP } from "../support.ts";

const byKind = z.strictObject({
  id: z.string(),
  kind: z.string().describe(Object.keys(EVIDENCE).join(", ")),
});
const count = z.int().min(0);

function known(kind: string): EvidenceKind {
  if (Object.hasOwn(EVIDENCE, kind)) return kind as EvidenceKind;
  throw notFound("kind of evidence", kind);
}

export const EVIDENCE_OPERATIONS = [
  operation({
    name: "report",
    summary: "From a live run: what its journal and logs have gained",
    route: "POST /runs/{id}/reports",
    // Not strict: a newer engine may say more.
    input: z.object({
      id: z.string(),
      chunks: z.array(z.object({
        path: z.string().max(600).regex(/^(session\.jsonl|logs\/.+\.log)$/s),
        offset: count,
        data: z.string(),
      })).max(256),
      cost_usd: z.number().min(0),
      best_score: z.number().nullable(),
      progress: z.object({
        done: count,
        total: count.optional(),
        margin: z.number().optional(),
        needs: z.enum(["approval", "resume", "answer"]).optional(),
      }),
      inputs_after: count,
    }),
    action: "run:publish",
    handler: (context, { id, ...report }) => takeReport(context, id, report),
  }),
  operation({
    name: "add_evidence",
    summary: "From a live run: the files and diffs of tasks that have settled, as a gzipped tar",
    route: "POST /runs/{id}/evidence",
    upload: { type: GZIP, limitBytes: EVIDENCE["run-files"].limitBytes },
    action: "run:publish",
    async handler({ db, body }, { id }) {
      await addResults(db, id, body!);
      return {};
    },
  }),
  operation({
    name: "put_evidence",
    summary: "From a run: one kind of its evidence, whole and gzipped",
    route: "PUT /runs/{id}/evidence/{kind}",
    input: byKind,
    upload: { type: GZIP, limitBytes: EVIDENCE["run-files"].limitBytes },
    action: "run:publish",
    handler: ({ db, body }, { id, kind }) => storeUpload(db, id, known(kind), body!),
  }),
  operation({
    name: "get_evidence",
    summary: "One kind of a run's evidence, gzipped",
    route: "GET /runs/{id}/evidence/{kind}",
    input: byKind,
    produces: GZIP,
    action: "run:fetch",
    async handler(context, { id, kind }) {
      const { db } = context;
      if (!LASTING.includes(known(kind))) await withEvidence(context, id);
      const { folder } = EVIDENCE[known(kind)];
      const name = `${kind}.${folder ? "tar" : "jsonl"}.gz`;
      return download(await readUpload(db, id, known(kind)), name, GZIP);
    },
  }),
  operation({
    name: "get_run_pack",
    summary: "The pack that a run was launched with, as a gzipped tar",
    route: "GET /runs/{id}/pack",
    produces: GZIP,
    action: "run:fetch",
    async handler(context, { id }) {
      const archive = await packArchive(context.db, (await withEvidence(context, id)).pack_digest);
      return download(new Uint8Array(archive), "pack.tar.gz", GZIP);
    },
    command: { name: "run-pack", mcp: false },
  }),
];
