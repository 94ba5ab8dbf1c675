// The `history` input: what earlier runs of a playbook recorded.

import { Buffer } from "node:buffer";
import { UserError } from "../../../dsl/errors.ts";
import { fieldOf, isObject, type JsonObject, tryParseJson } from "../../../dsl/json.ts";
import type { Plan } from "../../../dsl/plan/mod.ts";
import type { Graph } from "../../runtime/executor/mod.ts";
import { type HistoryEntry, type PlanState, readRun, type RunState } from "../../journal/mod.ts";
import { archivedRuns } from "../../runtime/run/mod.ts";
import { declaredFields } from "../../runtime/tasks/mod.ts";

const DEFAULT_MAX_BYTES = 64 * 1024;

export type HistoryRecord = JsonObject;

export interface History {
  /** Oldest first. */
  records: HistoryRecord[];
  maxBytes: number;
}

/** From CRUCIBLE_HISTORY when a launcher supplies it, else from the state folder's earlier runs. */
export function loadHistory(
  plan: Plan,
  env: Record<string, string>,
  stateDir?: string,
): History | undefined {
  const depth = plan.tasks.reduce((most, { history = 0 }) => Math.max(most, history), 0);
  if (depth === 0) return;
  const supplied = env.CRUCIBLE_HISTORY?.trim();
  const recorded = () => stateDir ? readRecords(stateDir, depth) : [];
  const records = supplied ? parseRecords(supplied) : recorded();
  return { records, maxBytes: historyMaxBytes(env) };
}

export function historyMaxBytes(env: Record<string, string>): number {
  const given = env.CRUCIBLE_HISTORY_MAX_BYTES?.trim();
  if (!given) return DEFAULT_MAX_BYTES;
  if (/^\d+$/.test(given)) return Number(given);
  throw new UserError(`CRUCIBLE_HISTORY_MAX_BYTES must be a number of bytes, not "${given}"`);
}

/** The latest `depth` records, less the oldest of them that do not fit. */
export function historyInput({ records, maxBytes }: History, depth: number): JsonObject {
  const input = { records: records.slice(-depth), dropped: 0 };
  while (input.records.length > 0 && Buffer.byteLength(JSON.stringify(input)) > maxBytes) {
    input.records.shift();
    input.dropped++;
  }
  return input;
}

/** What later runs may read of this one: the declared fields of its `history_record` task. */
export function historyEntry(graph: Graph, plan: PlanState): HistoryEntry | undefined {
  const row = plan.rows.get(plan.admitted.history_record);
  if (!row) return;
  const { emits } = graph.tasks.get(row.task)!;
  const output = row.status === "pass" ? declaredFields(emits, row.output) : null;
  return { task: row.task, status: row.status, output };
}

/** The record of a playbook run that reached a verdict. */
export function historyRecord(
  state: RunState,
): HistoryRecord | undefined {
  const { start, shutdown, historyEntry } = state;
  if (!start || shutdown?.valid === undefined) return;
  return {
    run: start.run_id,
    started_at: new Date(start.ts).toISOString(),
    ended_at: new Date(state.updatedAt).toISOString(),
    outcome: shutdown.outcome,
    verdict: shutdown.valid ? "pass" : "fail",
    revision: start.pack_digest ?? null,
    link: null,
    entry: historyEntry ? { ...historyEntry } : null,
  };
}

function readRecords(stateDir: string, depth: number): HistoryRecord[] {
  const newestFirst = archivedRuns(stateDir).reverse().values();
  return newestFirst.flatMap((dir) => [historyRecord(readRun(dir))].filter(isObject))
    .take(depth).toArray().reverse();
}

function parseRecords(text: string): HistoryRecord[] {
  const document = tryParseJson(text);
  const records = Array.isArray(document) ? document : fieldOf(document, "records");
  if (Array.isArray(records) && records.every(isObject)) return records;
  throw new UserError(`CRUCIBLE_HISTORY must be JSON of the form {"records": [{...}, ...]}`);
}
