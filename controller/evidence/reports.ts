// What a live run reports. A chunk names its offset, so sending one twice changes nothing.

import { Buffer } from "node:buffer";
import {
  EVIDENCE,
  MAX_LOGS_BYTES,
  type Report,
  type ReportReply,
} from "../../engine/evidence/protocol.ts";
import { JOURNAL_FILE } from "../../engine/journal/layout.ts";
import type { Controller } from "../context.ts";
import { ApiError } from "../errors.ts";
import { assignments, json, sql } from "../store/sql.ts";
import { EvidenceFile } from "./files.ts";

export async function takeReport(
  { db, changes }: Controller,
  runId: string,
  { chunks, cost_usd, best_score, progress, inputs_after }: Report,
): Promise<ReportReply> {
  const offsets: ReportReply["offsets"] = [];
  await db.transaction(async () => {
    const run = await db.row<{ log_bytes: number }>(
      sql`select log_bytes from runs where id = ${runId} and status = 'running' for no key update`,
    );
    if (!run) throw new ApiError(409, `the run ${runId} has ended`);
    let { log_bytes } = run;
    for (const { path, offset, data } of chunks) {
      const file = new EvidenceFile(db, runId, path);
      const size = await file.size() ?? 0;
      const added = Buffer.from(offset > size ? "" : data, "base64").subarray(size - offset);
      const fits = path === JOURNAL_FILE
        ? size + added.length <= EVIDENCE["run-session"].limitBytes
        : (log_bytes += added.length) <= MAX_LOGS_BYTES;
      if (fits && added.length > 0) await file.append(size, added);
      offsets.push(fits ? size + added.length : null);
    }
    if (chunks.length === 0) return;
    const set = assignments({ cost_usd, best_score, progress: json(progress), log_bytes });
    await db.rows(sql`update runs set ${set} where id = ${runId}`);
  });
  if (chunks.length > 0) changes.notify(runId);
  const inputs = await db.rows<ReportReply["inputs"][number]>(
    sql`select id, input from run_inputs where run_id = ${runId} and id > ${inputs_after} order by id`,
  );
  return { offsets, inputs };
}
