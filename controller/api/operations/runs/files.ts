// What a run wrote, as it wrote it: its logs, its files and its journal.

import * as z from "zod";
import { RUN_LOG } from "../../../../engine/runtime/evidence/protocol.ts";
import { FILES_DIR, JOURNAL_FILE } from "../../../../engine/journal/layout.ts";
import { logPath } from "../../../../engine/journal/paths.ts";
import { notFound } from "../../../base/errors.ts";
import { EvidenceFile, listFiles } from "../../../runs/evidence/files.ts";
import { foldRun } from "../../../runs/evidence/journal.ts";
import { type LogPage, MAX_PAGE_BYTES, readLog } from "../../../runs/evidence/logs.ts";
import { findStep, type RunFile } from "../../../runs/evidence/task.ts";
import { hasEnded } from "../../../runs/types.ts";
import { operation } from "../operation.ts";
import { download } from "../replies.ts";
import { inPlan, withEvidence } from "./support.ts";
import { columns } from "../support.ts";

export const RUN_FILE_OPERATIONS = [
  operation({
    name: "run_log",
    summary: "Part of a run's log, or of one task's",
    route: "GET /runs/{id}/log",
    input: inPlan.extend({
      task: z.string().optional().describe("only this task's output"),
      cursor: z.int().default(0).describe(
        "the byte to start at; a negative one counts from the end",
      ),
      limit: z.int().min(4).max(MAX_PAGE_BYTES).default(32 * 1024).describe(
        "the most bytes to return",
      ),
    }),
    action: "run:read",
    async handler(context, { id, task, ...input }): Promise<LogPage> {
      const { db } = context;
      const live = !hasEnded(await withEvidence(context, id));
      const step = task && findStep(await foldRun(db, id), { ...input, task }).step;
      const file = new EvidenceFile(db, id, step ? logPath(step) : RUN_LOG);
      return { ...await readLog(file, input), live };
    },
    command: {
      name: "run-log",
      text: ({ text, next, size }) =>
        next < size ? `${text}more: --cursor ${next}` : text.trimEnd(),
    },
  }),
  operation({
    name: "run_files",
    summary: "List the files that a run's tasks have declared so far",
    route: "GET /runs/{id}/files",
    action: "run:read",
    async handler(context, { id }): Promise<{ items: RunFile[] }> {
      await withEvidence(context, id);
      const files = await listFiles(context.db, id, FILES_DIR);
      return { items: files.map(({ path, size }) => ({ key: path, size })) };
    },
    command: {
      name: "run-files",
      text: ({ items }) => columns(items.map(({ key, size }) => [key, size])) || "none",
    },
  }),
  operation({
    name: "run_file",
    summary: "One of those files",
    route: "GET /runs/{id}/files/{key}",
    produces: "application/octet-stream",
    action: "run:read",
    async handler(context, { id, key }) {
      await withEvidence(context, id);
      const file = new EvidenceFile(context.db, id, `${FILES_DIR}/${key}`);
      if (await file.size() === undefined) throw notFound("file", key);
      return download(ReadableStream.from(file.pieces()), key);
    },
    command: { name: "run-file" },
  }),
  operation({
    name: "run_session",
    summary: "A run's journal, one event a line",
    route: "GET /runs/{id}/session",
    produces: "application/x-ndjson",
    action: "run:read",
    async handler(context, { id }) {
      await withEvidence(context, id);
      const pieces = new EvidenceFile(context.db, id, JOURNAL_FILE).pieces();
      return download(ReadableStream.from(pieces), JOURNAL_FILE, "application/x-ndjson");
    },
    command: { name: "run-session", mcp: false },
  }),
];
