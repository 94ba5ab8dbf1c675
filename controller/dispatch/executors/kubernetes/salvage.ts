// A pod that could not send the end of its journal prints all of it, and so its cost is not lost.
// `kubectl logs` gives only what came since the kubelet last rotated the log, at 10 MiB by default.

import { Buffer } from "node:buffer";
import { messageOf } from "../../../../dsl/errors.ts";
import { type PodReport, sessionFromLog } from "../../../../engine/remote/cluster/pod/protocol.ts";
import { EVIDENCE } from "../../../../engine/runtime/evidence/protocol.ts";
import { JOURNAL_FILE } from "../../../../engine/journal/layout.ts";
import { EvidenceFile } from "../../../runs/evidence/files.ts";
import { sql } from "../../../base/store/sql.ts";
import type { Site } from "./site.ts";
import type { WorkPod } from "./store.ts";

const COMPARED_BYTES = 4096;

export async function salvageJournal(
  { kubectl, controller }: Site,
  row: WorkPod,
  { journal }: PodReport,
): Promise<void> {
  const { name, namespace, subject, kind } = row;
  const { db, log, signal } = controller;
  if (kind !== "playbook" && kind !== "loop") return;
  const limit = `--limit-bytes=${EVIDENCE["run-session"].limitBytes}`;
  const printed = await kubectl.run(["logs", name, `--namespace=${namespace}`, "-c=loop", limit])
    .catch((error) => {
      signal.throwIfAborted();
      log("warn", "cannot read an ended pod's log", { pod: name, error: messageOf(error) });
      return "";
    });
  const whole = sessionFromLog(printed);
  // Without its marker the log is the journal's end, after a first line that may have been cut.
  const tail = Buffer.from(whole ?? `${printed}\n`.replace(/^[^\n]*\n/, ""));
  const start = whole === undefined ? (journal?.bytes ?? -1) - tail.length : 0;
  const cost = Number.isFinite(journal?.cost_usd) ? journal!.cost_usd : 0;
  await db.transaction(async () => {
    const isOpen = await db.row(sql`
      update runs set cost_usd = greatest(cost_usd, ${cost})
      where id = ${subject} and status = 'running' returning id`);
    const file = new EvidenceFile(db, subject, JOURNAL_FILE);
    const size = await file.size() ?? 0;
    const overlap = size - start;
    if (!isOpen || !Number.isInteger(start) || start < 0 || overlap < 0 || overlap >= tail.length) {
      return;
    }
    const compared = tail.subarray(0, Math.min(overlap, COMPARED_BYTES));
    const fits = start === 0 || compared.equals(await file.read(start, compared.length));
    if (fits) await file.append(size, tail.subarray(overlap));
  });
}
