// What a live run reports. A chunk names its offset, so sending one twice changes nothing.

import { Buffer } from "node:buffer";
import {
  EVIDENCE,
  MAX_LOGS_BYTES,
  type Report,
  type ReportReply,
} from "../../../engine/runtime/evidence/protocol.ts";
import { JOURNAL_FILE } from "../../../engine/journal/layout.ts";
import type { Controller } from "../../base/context.ts";
import { ApiError } from "../../base/errors.ts";
import { assignments, sql } from "../../base/store/sql.ts";
import { EvidenceFile } from "./files.ts";
import { forgetFold } from "./journal.ts";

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
      const isJournal = path === JOURNAL_FILE;
      const file = new EvidenceFile(db, runId, path);
      const limit = (size: number) =>
        isJournal ? EVIDENCE["run-session"].limitBytes : size + MAX_LOGS_BYTES - log_bytes;
      const { next, growth } = await mirror(file, offset, Buffer.from(data, "base64"), limit);
      if (!isJournal) log_bytes += growth;
      offsets.push(next);
    }
    if (chunks.length === 0) return;
    const set = assignments({ cost_usd, best_score, progress, log_bytes });
    await db.rows(sql`update runs set ${set} where id = ${runId}`);
  });
  if (chunks.length > 0) changes.notify(runId);
  const inputs = await db.rows<ReportReply["inputs"][number]>(
    sql`select id, input from run_inputs where run_id = ${runId} and id > ${inputs_after} order by id`,
  );
  return { offsets, inputs };
}

/**
 * Makes the file hold `bytes` at `offset`. Bytes that differ from those stored replace them and all
 * that follow: a host that lost power has written something else over the end of its file.
 */
async function mirror(
  file: EvidenceFile,
  offset: number,
  bytes: Buffer,
  limitFor: (size: number) => number,
): Promise<{ next: number | null; growth: number }> {
  const size = await file.size() ?? 0;
  const end = offset + bytes.length;
  if (offset > size) return { next: size, growth: 0 };
  if (end > limitFor(size)) return { next: null, growth: 0 };
  const stored = offset < size ? await file.read(offset, bytes.length) : Buffer.alloc(0);
  const agrees = stored.equals(bytes.subarray(0, stored.length));
  if (agrees && end <= size) return { next: end, growth: 0 };
  if (!agrees) {
    await file.truncate(offset);
    forgetFold(file.runId);
  }
  const start = agrees ? size : offset;
  await file.append(start, bytes.subarray(start - offset));
  return { next: end, growth: end - size };
}
