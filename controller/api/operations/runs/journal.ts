// What a run did, as its journal tells it.

import * as z from "zod";
import type { AdmittedTask } from "../../../../engine/journal/events.ts";
import type { ResultRow } from "../../../../engine/journal/loop_state.ts";
import type { Row } from "../../../../engine/journal/plan_state.ts";
import { planOf } from "../../../../engine/journal/state.ts";
import { runMermaid, taskText } from "./text.ts";
import { journalEvents } from "../../../runs/evidence/journal.ts";
import { taskEvidence } from "../../../runs/evidence/task.ts";
import { findRun } from "../../../runs/store.ts";
import { taskStatus } from "../../../runs/summary.ts";
import { hasEnded, type TaskStatus } from "../../../runs/types.ts";
import { operation } from "../operation.ts";
import { eventStream } from "../replies.ts";
import { foldEvidence, inPlan } from "./support.ts";
import { BY_ID, columns, numberPaging, type Page, pageText } from "../support.ts";

export interface RunGraph {
  /** In the order they are scheduled. Empty until the run has started. */
  tasks: (AdmittedTask & { status: TaskStatus })[];
  /** Every result so far, those of instances and rounds too, without its output. */
  rows: Omit<Row, "output">[];
}

export type Iteration = Omit<ResultRow, "diff">;

export const RUN_OPERATIONS = [
  operation({
    name: "stream_run",
    summary: "A run's journal, live. `run` events carry its row; `end` is the last",
    route: "GET /runs/{id}/live",
    input: BY_ID.extend({
      after: z.int().min(0).default(0).describe("the id of the last event seen"),
    }),
    headers: { after: "last-event-id" },
    produces: "text/event-stream",
    action: "run:read",
    handler(context, { id, after }) {
      let shown: string;
      return eventStream(context, id, async function* () {
        // Read first: once it says that the run has ended, the journal below is whole.
        const run = await findRun(context.db, id);
        for await (const { line, next } of journalEvents(context.db, id, after)) {
          after = next;
          yield { id: next, data: line.replaceAll("\r", "") };
        }
        const data = JSON.stringify(run);
        if (data !== shown) yield { event: "run", data };
        shown = data;
        if (hasEnded(run)) yield { event: "end", data };
      });
    },
  }),
  operation({
    name: "run_graph",
    summary: "A run's graph with each task's status",
    route: "GET /runs/{id}/graph",
    input: inPlan,
    action: "run:read",
    async handler(context, input): Promise<RunGraph> {
      const state = await foldEvidence(context, input.id);
      const plan = planOf(state, input);
      if (!plan) return { tasks: [], rows: [] };
      return {
        tasks: plan.admitted.tasks.map((task) => ({
          ...task,
          status: taskStatus(state, plan, task.name),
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
    name: "task_evidence",
    summary: "One task's inputs, output, transcript, files, diff and cost",
    route: "GET /runs/{id}/tasks/{task}/evidence",
    input: inPlan.extend({ task: z.string() }),
    action: "run:read",
    handler: async (context, { id, ...step }) =>
      await taskEvidence(context.db, id, await foldEvidence(context, id), step),
    command: { name: "run-task", text: taskText },
  }),
  operation({
    name: "run_iterations",
    summary: "A research loop's results, oldest first",
    route: "GET /runs/{id}/iterations",
    input: BY_ID.extend(numberPaging),
    action: "run:read",
    async handler(context, { id, cursor = "0", limit }): Promise<Page<Iteration>> {
      const { rows } = (await foldEvidence(context, id)).loop;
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
];
