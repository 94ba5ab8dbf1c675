// The whole run as one text: what its tasks print, between lines that say what happened.

import { appendFileSync, statSync } from "node:fs";
import { withFolder } from "../../base/files.ts";
import type { JournalEvent, RunState } from "../../journal/mod.ts";
import { eventLine } from "../../journal/loop_lines.ts";

const MAX_BYTES = 64 << 20;

export class RunLog {
  #pending = "";
  #size: number;

  constructor(private readonly file: string) {
    this.#size = statSync(file, { throwIfNoEntry: false })?.size ?? 0;
  }

  add(line: string): void {
    if (this.#size > MAX_BYTES) return;
    this.#pending += `${line}\n`;
    this.#size += line.length + 1;
    if (this.#size > MAX_BYTES) this.#pending += "[the run's log is full; see each task's own]\n";
  }

  describe(event: JournalEvent, state: RunState): void {
    const line = logLine(event, state);
    if (line) this.add(line);
  }

  flush(): void {
    if (!this.#pending) return;
    appendFileSync(withFolder(this.file), this.#pending);
    this.#pending = "";
  }
}

function logLine(event: JournalEvent, state: RunState): string | undefined {
  if (event.kind === "note") return `note: ${event.msg}`;
  if (event.kind === "recovery") return `resumed: ${event.detail}`;
  if (event.kind === "shutdown") return `${event.outcome}: ${event.reason}`;
  if (state.start?.lane !== "playbook") return eventLine(event, state);
  if (event.kind === "task_started") return `[${event.task}] started`;
  if (event.kind === "task_retry") return `[${event.task}] trying again: ${event.note}`;
  if (event.kind !== "task_result") return;
  return `[${event.task}] ${event.status}${event.note ? `: ${event.note}` : ""}`;
}
