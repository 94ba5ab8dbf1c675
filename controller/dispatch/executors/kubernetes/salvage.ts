// A pod that could not send the end of its journal prints all of it, and so its cost is not lost.

import { Buffer } from "node:buffer";
import { messageOf } from "../../../../dsl/errors.ts";
import { sessionFromLog } from "../../../../engine/remote/cluster/pod/protocol.ts";
import { EVIDENCE } from "../../../../engine/runtime/evidence/protocol.ts";
import { JOURNAL_FILE } from "../../../../engine/journal/layout.ts";
import { EvidenceFile } from "../../../runs/evidence/files.ts";
import { sql } from "../../../base/store/sql.ts";
import type { Site } from "./site.ts";
import type { WorkPod } from "./store.ts";

export async function salvageJournal({ kubectl, controller }: Site, row: WorkPod): Promise<void> {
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
  const journal = Buffer.from(sessionFromLog(printed) ?? "");
  await db.transaction(async () => {
    const isOpen = await db.row(
      sql`select id from runs where id = ${subject} and status = 'running' for no key update`,
    );
    const file = new EvidenceFile(db, subject, JOURNAL_FILE);
    const size = await file.size() ?? 0;
    if (isOpen && journal.length > size) await file.append(size, journal.subarray(size));
  });
}
