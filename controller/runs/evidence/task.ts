// Everything that a run recorded about one step.

import { Buffer } from "node:buffer";
import { type Json, objectOf } from "../../../dsl/json.ts";
import type { AgentEvent } from "../../../engine/journal/agent_events.ts";
import { MAX_DIFF_BYTES } from "../../../engine/runtime/evidence/protocol.ts";
import { diffPath } from "../../../engine/runtime/evidence/results.ts";
import type { AdmittedTask, PlanId, StepRef } from "../../../engine/journal/events.ts";
import { FILES_DIR, PATCHES_DIR } from "../../../engine/journal/layout.ts";
import { filesPath, logPath } from "../../../engine/journal/paths.ts";
import type { PlanState, Row } from "../../../engine/journal/plan_state.ts";
import { addUsd, planOf, type RunState } from "../../../engine/journal/state.ts";
import { notFound } from "../../base/errors.ts";
import type { TaskStatus } from "../types.ts";
import type { Database } from "../../base/store/database.ts";
import { EvidenceFile, listFiles } from "./files.ts";
import { journalEvents } from "./journal.ts";

const MAX_TRANSCRIPT_EVENTS = 2000;

export interface RunFile {
  /** What `files/{key}` takes: the task's folder, then the declared path. */
  key: string;
  size: number;
}

export interface TaskEvidence extends PlanId {
  task: string;
  status: TaskStatus;
  definition: AdmittedTask;
  /** Its result, with the output, note and time. Null until it settles. */
  result: Row | null;
  cost_usd: number;
  /** The outputs of the tasks that it depends on. */
  inputs: Record<string, Json>;
  /** The latest agent events, and how many earlier ones are left out. */
  transcript: (AgentEvent & { ts: number })[];
  transcript_dropped: number;
  /** Read it from the run's `log`, with this task. */
  log_size: number;
  /** Files and diff arrive with the result, except that large files wait for the run's end. */
  files: RunFile[];
  diff: string | null;
  diff_truncated: boolean;
}

/** `task` is a row's name: `node`, `node[key]` or `node[round-N]`. */
export function findStep(
  state: RunState,
  { task, iter, candidate }: PlanId & { task: string },
): { plan: PlanState; step: PlanId & StepRef } {
  const plan = planOf(state, { iter, candidate });
  const declared = plan?.links.has(task) ? { node: task } : undefined;
  const ref: StepRef | undefined = plan?.rows.get(task) ?? plan?.open.get(task)?.started ??
    declared;
  if (!plan || !ref || !plan.links.has(ref.node)) throw notFound("task", task);
  return { plan, step: { iter, candidate, node: ref.node, key: ref.key, round: ref.round } };
}

export async function taskEvidence(
  db: Database,
  runId: string,
  state: RunState,
  id: PlanId & { task: string },
): Promise<TaskEvidence> {
  const { task, iter, candidate } = id;
  const { plan, step } = findStep(state, id);
  const [row, open] = [plan.rows.get(task), plan.open.get(task)];
  const definition = plan.admitted.tasks[plan.links.get(step.node)!.position];
  const folder = filesPath(step, step);
  const diff = state.start?.lane === "playbook"
    ? await readPatch(db, runId, task, step)
    : state.loop.rows.findLast((r) => r.iter === iter && (r.candidate ?? 0) === candidate)?.diff;
  const diffBytes = Buffer.from(diff ?? "");
  return {
    task,
    iter,
    candidate,
    definition,
    status: row?.status ?? (open?.waiting ? "waiting" : open?.running ? "running" : "pending"),
    result: row ?? null,
    cost_usd: row?.cost_usd ?? addUsd(open?.earlierCost ?? 0, open?.attemptCost ?? 0),
    inputs: objectOf(definition.depends_on.map((name) => {
      const aligned = step.key === undefined ? undefined : plan.rows.get(`${name}[${step.key}]`);
      return [name, (aligned ?? plan.rows.get(name))?.output ?? null];
    })),
    ...await readTranscript(db, runId, id),
    log_size: await new EvidenceFile(db, runId, logPath(step)).size() ?? 0,
    files: (await listFiles(db, runId, folder)).map(({ path, size }) => ({
      key: `${folder}/${path}`.slice(FILES_DIR.length + 1),
      size,
    })),
    diff: diff === undefined ? null : diffBytes.toString("utf8", 0, MAX_DIFF_BYTES),
    diff_truncated: diffBytes.length > MAX_DIFF_BYTES,
  };
}

async function readTranscript(
  db: Database,
  runId: string,
  { task, iter, candidate }: PlanId & { task: string },
): Promise<Pick<TaskEvidence, "transcript" | "transcript_dropped">> {
  const events: TaskEvidence["transcript"] = [];
  for await (const { event } of journalEvents(db, runId)) {
    if (event.kind !== "agent" || event.task !== task) continue;
    if (event.iter !== iter || event.candidate !== candidate) continue;
    events.push({ ...event.event, ts: event.ts });
  }
  const transcript = events.slice(-MAX_TRANSCRIPT_EVENTS);
  return { transcript, transcript_dropped: events.length - transcript.length };
}

/** From the commits that the run sent at its end, or else as it was sent with the task's result. */
async function readPatch(
  db: Database,
  runId: string,
  task: string,
  step: StepRef,
): Promise<string | undefined> {
  const index = await new EvidenceFile(db, runId, `${PATCHES_DIR}/tasks.json`).bytes();
  const place = (JSON.parse(index.toString() || "[]") as string[]).indexOf(task);
  const path = place < 0
    ? diffPath(step)
    : `${PATCHES_DIR}/${String(place).padStart(6, "0")}.patch`;
  const patch = new EvidenceFile(db, runId, path);
  if (await patch.size() === undefined) return;
  return (await patch.read(0, MAX_DIFF_BYTES + 1)).toString();
}
