import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { emptyState, JOURNAL_FILE, parseEvent, readLines, reduce } from "../../../journal/mod.ts";
import { readStartRecord } from "../../../runtime/run/state_folder.ts";

/** Whether a run has begun in this state folder, so that starting afresh would lose it. */
export function hasJournal(stateDir: string): boolean {
  const journal = statSync(join(stateDir, JOURNAL_FILE), { throwIfNoEntry: false });
  return Boolean(journal?.size) || readStartRecord(stateDir)?.base !== undefined;
}

/** Follows the journal that a child writes, and tells of each iteration that it enters. */
export class JournalWatcher {
  readonly #file: string;
  readonly #state = emptyState();
  #offset = 0;
  #iter?: number;

  constructor(stateDir: string, private readonly onIteration: (iter: number) => void) {
    this.#file = join(stateDir, JOURNAL_FILE);
  }

  /** Reads what is new, and says where the run stands. */
  poll(): { offset: number; spent: number; iter?: number; outcome?: string } {
    const earlier = this.#iter;
    for (const { line, next } of this.lines(this.#offset)) {
      this.#offset = next;
      const event = parseEvent(line);
      if (event) reduce(this.#state, event);
      if (event?.kind === "phase") this.#iter = Math.max(this.#iter ?? 0, event.iter);
    }
    if (this.#iter !== earlier) this.onIteration(this.#iter!);
    const { spent, shutdown } = this.#state;
    return { offset: this.#offset, spent, iter: this.#iter, outcome: shutdown?.outcome };
  }

  lines(offset = 0): Iterable<{ line: string; next: number }> {
    return existsSync(this.#file) ? readLines(this.#file, offset) : [];
  }
}
