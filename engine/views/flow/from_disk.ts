// A recorded run's flow, with the logs and diffs that lie beside its journal.

import { existsSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { UserError } from "../../../dsl/errors.ts";
import { readRange } from "../../base/files.ts";
import {
  emptyState,
  JOURNAL_FILE,
  planOf,
  readEvents,
  reduce,
  type RunState,
  type StepId,
} from "../../journal/mod.ts";
import { logPath } from "../../journal/paths.ts";
import { readPatches } from "../../journal/patches.ts";
import { liveRun } from "../../runtime/run/lock.ts";
import { buildFlow, type Flow, Transcripts } from "./mod.ts";

const LOG_TAIL_BYTES = 16 * 1024;
const MAX_DIFF_BYTES = 1 << 20;

/** `session` is a state folder or a journal file. */
export async function readFlow(session: string): Promise<Flow> {
  const isFolder = statSync(session, { throwIfNoEntry: false })?.isDirectory();
  const stateDir = isFolder ? session : dirname(session);
  // Before the journal is read, so that a run which ends in between is not taken for a dead one.
  const live = (isFolder || session.endsWith(JOURNAL_FILE)) && Boolean(liveRun(stateDir));
  const [state, transcripts] = [emptyState(), new Transcripts()];
  for (const event of readEvents(session)) {
    reduce(state, event);
    transcripts.add(event);
  }
  if (!state.start && state.plans.size === 0 && state.loop.rows.length === 0) {
    throw new UserError(`${session} records no run; give a state folder or its ${JOURNAL_FILE}`);
  }
  // The files beside a copied journal may be those of another run.
  const beside = state.start !== undefined && recordedRun(stateDir) === state.start.run_id;
  const diffs = beside && state.start?.lane === "playbook"
    ? await readDiffs(state, stateDir)
    : undefined;
  const evidence = (step: StepId) => ({
    transcript: transcripts.of(step),
    log: beside ? logTail(join(stateDir, logPath(step))) : undefined,
    diff: diffs?.get(step.task),
  });
  return buildFlow(state, { live, now: Date.now(), evidence });
}

function recordedRun(stateDir: string): string | undefined {
  if (!existsSync(join(stateDir, JOURNAL_FILE))) return;
  for (const event of readEvents(stateDir)) if (event.kind === "run_started") return event.run_id;
}

/** By row name. Patches are written when a run ends, and never for a rejected draft. */
async function readDiffs(state: RunState, stateDir: string): Promise<Map<string, string>> {
  const patches = readPatches(stateDir);
  const diffs = new Map<string, string>();
  for (const [task, bytes] of patches) {
    diffs.set(task, new TextDecoder().decode(bytes.subarray(0, MAX_DIFF_BYTES + 1)));
  }
  const rest = [...planOf(state)?.rows.values() ?? []].filter((row) =>
    row.commit && !patches.has(row.task)
  );
  if (rest.length > 0) {
    const { commitDiffs } = await import("../../host/workspace/commit_diffs.ts");
    const found = await commitDiffs(stateDir, rest.map(({ commit }) => commit!));
    for (const { task, commit } of rest) diffs.set(task, found.get(commit!) ?? "");
  }
  for (const [task, diff] of diffs) {
    if (diff.length <= MAX_DIFF_BYTES) continue;
    diffs.set(task, `${diff.slice(0, MAX_DIFF_BYTES)}\n[the rest of this diff is left out]`);
  }
  return diffs;
}

function logTail(path: string): string | undefined {
  const size = statSync(path, { throwIfNoEntry: false })?.size;
  if (!size) return;
  const skipped = Math.max(0, size - LOG_TAIL_BYTES);
  const text = new TextDecoder().decode(readRange(path, skipped, size - skipped));
  return skipped > 0 ? `[${skipped} earlier bytes are in ${path}]\n${text}` : text;
}
