// Reading what a run did.

import * as z from "zod";
import { RUN_LOG } from "../../engine/evidence/protocol.ts";
import type { AdmittedTask } from "../../engine/journal/events.ts";
import { FILES_DIR, JOURNAL_FILE } from "../../engine/journal/layout.ts";
import type { ResultRow } from "../../engine/journal/loop_state.ts";
import { logPath } from "../../engine/journal/paths.ts";
import type { Row } from "../../engine/journal/plan_state.ts";
import { planOf, type RunState } from "../../engine/journal/state.ts";
import type { Context } from "../context.ts";
import { runMermaid } from "../crux/run_mermaid.ts";
import { ApiError, notFound } from "../errors.ts";
import { EvidenceFile, listFiles } from "../evidence/files.ts";
import { foldRun, journalEvents } from "../evidence/journal.ts";
import { type LogPage, readLog } from "../evidence/logs.ts";
import { findStep, type RunFile, taskEvidence } from "../evidence/task.ts";
import { findRun } from "../runs/store.ts";
import { hasEnded, type Run } from "../runs/types.ts";
import { operation } from "./operation.ts";
import { download, eventStream } from "./replies.ts";
import { taskText } from "./run_text.ts";
import { columns, numberPaging, type Page, pageText, stored } from "./support.ts";

export interface RunGraph {
  /** In the order they are scheduled. Empty until the run has started. */
  tasks: (AdmittedTask & { status: Row["status"] | "running" | "pending" })[];
  /** Every result so far, those of instances and rounds too, without its output. */
  rows: Omit<Row, "output">[];
}

export type Iteration = Omit<ResultRow, "diff">;

const byId = z.strictObject({ id: z.string() });
const inPlan = byId.extend({
  iter: z.int().min(0).default(0).describe("in a research loop: the iteration"),
  candidate: z.int().min(-1).default(0).describe("in a research loop: the candidate"),
});
const reading = { method: "GET", action: "run:read", resource: stored("run", "runs") } as const;

async function withEvidence({ db }: Context, id: string): Promise<Run> {
  const run = await findRun(db, id);
  if (run.evidence_expired) throw new ApiError(410, `the evidence of the run ${id} has expired`);
  return run;
}

async function stateOf(context: Context, id: string): Promise<RunState> {
  await withEvidence(context, id);
  return await foldRun(context.db, id);
}

export const runs = [
  operation({
    ...reading,
    name: "stream_run",
    summary: "A run's journal, live. `run` events carry its row; `end` is the last",
    path: "/runs/{id}/live",
    input: byId.extend({
      after: z.int().min(0).default(0).describe("the id of the last event seen"),
    }),
    headers: { after: "last-event-id" },
    produces: "text/event-stream",
    handler(context, { id, after }) {
      let shown: string;
      return eventStream(context, id, async function* () {
        // Read first: once it says that the run has ended, the journal below is whole.
        const run = await findRun(context.db, id);
        for await (const { line, next } of journalEvents(context.db, id, after)) {
          yield { id: after = next, data: line.replaceAll("\r", "") };
        }
        const data = JSON.stringify(run);
        if (data !== shown) yield { event: "run", data: shown = data };
        if (hasEnded(run)) yield { event: "end", data };
      });
    },
  }),
  operation({
    ...reading,
    name: "run_graph",
    summary: "A run's graph with each task's status",
    path: "/runs/{id}/graph",
    input: inPlan,
    async handler(context, input): Promise<RunGraph> {
      const state = await stateOf(context, input.id);
      const plan = planOf(state, input);
      if (!plan) return { tasks: [], rows: [] };
      const unsettled = (name: string) =>
        plan.begun.has(name) && !state.shutdown ? "running" : "pending";
      return {
        tasks: plan.admitted.tasks.map((task) => ({
          ...task,
          status: plan.rows.get(task.name)?.status ?? unsettled(task.name),
        })),
        rows: Array.from(plan.rows.values(), ({ output: _, ...row }) => row),
      };
    },
    command: {
      name: "graph",
      mermaid: runMermaid,
      text: ({ tasks }) =>
        columns([
          ["TASK", "KIND", "STATUS", "AFTER"],
          ...tasks.map((task) => [task.name, task.kind, task.status, task.depends_on.join(", ")]),
        ]),
    },
  }),
  operation({
    ...reading,
    name: "run_log",
    summary: "Part of a run's log, or of one task's",
    path: "/runs/{id}/log",
    input: inPlan.extend({
      task: z.string().optional().describe("only this task's output"),
      cursor: z.int().default(0).describe(
        "the byte to start at; a negative one counts from the end",
      ),
      limit: z.int().min(4).max(1 << 20).default(32 * 1024).describe("the most bytes to return"),
    }),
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
    ...reading,
    name: "task_evidence",
    summary: "One task's inputs, output, transcript, files, diff and cost",
    path: "/runs/{id}/tasks/{task}/evidence",
    input: inPlan.extend({ task: z.string() }),
    handler: async (context, { id, ...step }) =>
      await taskEvidence(context.db, id, await stateOf(context, id), step),
    command: { name: "run-task", text: taskText },
  }),
  operation({
    ...reading,
    name: "run_iterations",
    summary: "A research loop's results, oldest first",
    path: "/runs/{id}/iterations",
    input: byId.extend(numberPaging),
    async handler(context, { id, cursor = "0", limit }): Promise<Page<Iteration>> {
      const { rows } = (await stateOf(context, id)).loop;
      const end = Number(cursor) + limit;
      const items = rows.slice(Number(cursor), end).map(({ diff: _, ...row }) => row);
      return { items, next: end < rows.length ? String(end) : null };
    },
    command: {
      name: "run-iterations",
      text: pageText<Iteration>(
        ["ITER", "DECISION", "SCORE", "NOTE"],
        (row) => [row.iter, row.decision, row.score, row.note],
      ),
    },
  }),
  operation({
    ...reading,
    name: "run_files",
    summary: "List the files that a run's tasks declared; they arrive when it ends",
    path: "/runs/{id}/files",
    input: byId,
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
    ...reading,
    name: "run_file",
    summary: "One of those files",
    path: "/runs/{id}/files/{key}",
    input: byId.extend({ key: z.string() }),
    produces: "application/octet-stream",
    async handler(context, { id, key }) {
      await withEvidence(context, id);
      const file = new EvidenceFile(context.db, id, `${FILES_DIR}/${key}`);
      if (await file.size() === undefined) throw notFound("file", key);
      return download(ReadableStream.from(file.pieces()), key);
    },
    command: { name: "run-file" },
  }),
  operation({
    ...reading,
    name: "run_session",
    summary: "A run's journal, one event a line",
    path: "/runs/{id}/session",
    input: byId,
    produces: "application/x-ndjson",
    async handler(context, { id }) {
      await withEvidence(context, id);
      const pieces = new EvidenceFile(context.db, id, JOURNAL_FILE).pieces();
      return download(ReadableStream.from(pieces), JOURNAL_FILE, "application/x-ndjson");
    },
    command: { name: "run-session", mcp: false },
  }),
];
