// A run's journal, folded by the engine's reducer. Recent folds are kept and only caught up.

import { type JournalEvent, parseEvent } from "../../../engine/journal/events.ts";
import { JOURNAL_FILE } from "../../../engine/journal/layout.ts";
import { emptyState, reduce, type RunState } from "../../../engine/journal/state.ts";
import type { Database } from "../../base/store/database.ts";
import { EvidenceFile } from "./files.ts";

const KEPT_FOLDS = 16;

const folds = new Map<string, Promise<{ state: RunState; offset: number }>>();

export async function* journalEvents(
  db: Database,
  runId: string,
  offset = 0,
): AsyncGenerator<{ event: JournalEvent; line: string; next: number }> {
  for await (const { line, next } of new EvidenceFile(db, runId, JOURNAL_FILE).lines(offset)) {
    const event = parseEvent(line);
    if (event) yield { event, line, next };
  }
}

/** Do not call it inside a transaction: it may wait for another request's reads. */
export async function foldRun(db: Database, runId: string): Promise<RunState> {
  const fresh = () => ({ state: emptyState(), offset: 0 });
  const earlier = folds.get(runId)?.catch(fresh) ?? Promise.resolve(fresh());
  const latest = earlier.then(async (fold) => {
    for await (const { event, next } of journalEvents(db, runId, fold.offset)) {
      fold.offset = next;
      try {
        reduce(fold.state, event);
      } catch {
        // A task can write to its run's journal, and one bad line must not hide the rest.
      }
    }
    return fold;
  });
  forgetFold(runId);
  folds.set(runId, latest);
  if (folds.size > KEPT_FOLDS) forgetFold(folds.keys().next().value!);
  return (await latest).state;
}

export function forgetFold(runId: string): void {
  folds.delete(runId);
}
