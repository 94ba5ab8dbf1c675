import { existsSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../dsl/errors.ts";
import { type JournalEvent, parseEvent } from "./events.ts";
import { JOURNAL_FILE } from "./layout.ts";
import { fold, type RunState } from "./state.ts";
import { type RunSummary, summarize } from "./summary.ts";

const NEWLINE = 0x0a;
const CHUNK_BYTES = 1 << 20;

/** The state of the run in a state folder, or in a journal file. It may still be running. */
export function readRun(path: string): RunState {
  return fold(readEvents(path));
}

/** Nothing if the state folder has no journal. */
export function recordedRun(stateDir: string): RunState | undefined {
  return existsSync(join(stateDir, JOURNAL_FILE)) ? readRun(stateDir) : undefined;
}

/** A recorded run as the library hands it out. */
export interface RunRecord {
  summary: RunSummary;
  /** The fold of the journal, which `onEvent` is given too. */
  state: RunState;
}

export function readRecord(path: string): RunRecord {
  const state = readRun(path);
  return { summary: summarize(state), state };
}

/** The events of a state folder or a journal file, one at a time. */
export function* readEvents(path: string): Generator<JournalEvent> {
  for (const { line } of readLines(journalFile(path))) {
    const event = parseEvent(line);
    if (event) yield event;
  }
}

/** Whole lines from byte `offset` on, each with the offset of the next. A torn tail is left. */
export function* readLines(file: string, offset = 0): Generator<{ line: string; next: number }> {
  using handle = Deno.openSync(file);
  handle.seekSync(offset, Deno.SeekMode.Start);
  const decoder = new TextDecoder();
  const chunk = new Uint8Array(CHUNK_BYTES);
  let partial = "";
  for (let size; (size = handle.readSync(chunk)) !== null; offset += size) {
    const bytes = chunk.subarray(0, size);
    let start = 0;
    for (let end; (end = bytes.indexOf(NEWLINE, start)) >= 0; start = end + 1) {
      yield { line: partial + decoder.decode(bytes.subarray(start, end)), next: offset + end + 1 };
      partial = "";
    }
    partial += decoder.decode(bytes.subarray(start), { stream: true });
  }
}

function journalFile(path: string): string {
  try {
    const file = Deno.statSync(path).isDirectory ? join(path, JOURNAL_FILE) : path;
    Deno.statSync(file);
    return file;
  } catch (error) {
    if (!(error instanceof Deno.errors.NotFound)) throw error;
    throw new UserError(`no run is recorded at ${path}: it has no ${JOURNAL_FILE}`);
  }
}
