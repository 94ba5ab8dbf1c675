// The append-only log. An event changes the state only after it is written, and one that records
// paid work or a commit is on disk before `append` returns.

import { messageOf, UserError } from "../../dsl/errors.ts";
import { writeAll } from "../base/files.ts";
import { type EventBody, type JournalEvent, parseEvent } from "./events.ts";
import { masked } from "./mask.ts";
import { readLines } from "./read.ts";
import { emptyState, reduce, type RunState } from "./state.ts";

/** Called after the event has been applied. It must not throw. */
export type EventListener = (event: JournalEvent, state: RunState) => void;

export interface JournalOptions {
  /** Masks secrets in every string. */
  redact?: (text: string) => string;
  now?: () => number;
}

const SYNCED_KINDS = new Set([
  "run_started",
  "spend",
  "shutdown",
  "output_written",
  "task_answered",
  "task_edited",
  "decision_wait",
  "call_dispatched",
]);

export class Journal {
  readonly state: RunState = emptyState();
  readonly now: () => number;
  readonly #redact?: (text: string) => string;
  readonly #listeners = new Set<EventListener>();
  #file?: { path: string; handle: Deno.FsFile };
  #broken?: UserError;

  /** A journal that is kept in memory only. */
  constructor({ redact, now = Date.now }: JournalOptions = {}) {
    this.#redact = redact;
    this.now = now;
  }

  /** Folds what the file holds, drops a torn last line, and appends from there. */
  static open(path: string, options?: JournalOptions): Journal {
    const journal = new Journal(options);
    const handle = Deno.openSync(path, { create: true, append: true });
    let wholeBytes = 0;
    for (const { line, next } of readLines(path)) {
      const event = parseEvent(line);
      if (event) reduce(journal.state, event);
      wholeBytes = next;
    }
    if (handle.statSync().size > wholeBytes) handle.truncateSync(wholeBytes);
    journal.#file = { path, handle };
    return journal;
  }

  append(body: EventBody): JournalEvent {
    let event = { v: 1, ...body, ts: this.now() } as JournalEvent;
    if (this.#redact) event = masked(event, this.#redact);
    this.#write(event);
    reduce(this.state, event);
    for (const listener of this.#listeners) listener(event, this.state);
    return event;
  }

  /** Returns the function that unsubscribes. */
  subscribe(listener: EventListener): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  close(): void {
    this.#file?.handle.close();
    this.#file = undefined;
    this.#broken ??= new UserError("the run has ended, so its journal takes no more events");
  }

  #write(event: JournalEvent): void {
    // After a failed write the file may end in a torn line, which only `open` can mend.
    if (this.#broken) throw this.#broken;
    if (!this.#file) return;
    const { path, handle } = this.#file;
    try {
      writeAll(handle, `${JSON.stringify(event)}\n`);
      if (mustSync(event)) handle.syncDataSync();
    } catch (error) {
      throw this.#broken = new UserError(
        `cannot write ${path}: ${messageOf(error)}. Mend that, then run again with --resume.`,
      );
    }
  }
}

function mustSync(event: JournalEvent): boolean {
  if (event.kind === "row") return event.row.commit !== undefined;
  if (event.kind !== "task_result") return SYNCED_KINDS.has(event.kind);
  return Boolean(event.commit ?? event.tree ?? event.edits ?? event.agent) ||
    event.task_kind === "report";
}
