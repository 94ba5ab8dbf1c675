// Takes what operators say into the journal: the ledger's inputs, STEER.md and control.json.

import { rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../../../dsl/errors.ts";
import { LEDGER_FILE } from "../../../journal/mod.ts";
import type { Run } from "../../../runtime/run/mod.ts";
import { readProse } from "../prose_file.ts";
import {
  type Admitted,
  readLedger,
  settle,
  type Settled,
} from "../../../journal/control_ledger.ts";

const POLL_MS = 200;
const STOP_FILE = "control.json";
const STEER_FILE = "STEER.md";

export class Inbox implements Disposable {
  /** The run is to end at the next checkpoint. */
  stopRequested = false;
  /** `aborted` fired because an input could not be taken in, not because one said so. */
  failed = false;
  readonly #abort = new AbortController();
  readonly aborted = this.#abort.signal;
  #offset = 0;
  #timer?: ReturnType<typeof setInterval>;
  #closed = false;

  /** A stop from before `startedAt` was meant for an earlier process. */
  constructor(private readonly run: Run, private readonly startedAt: number) {
    const path = join(run.stateDir, STOP_FILE);
    if ((statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Infinity) < startedAt) rmSync(path);
  }

  /** Keeps draining while a step runs, so that `abort` and `set-budget` act at once. */
  watch(): void {
    this.#timer = setInterval(() => {
      try {
        this.drain();
      } catch (error) {
        this.failed = true;
        this.#abort.abort(error);
      }
    }, POLL_MS);
  }

  drain(): void {
    if (this.#closed) return;
    const { stateDir } = this.run;
    this.stopRequested ||= asksToStop(join(stateDir, STOP_FILE));
    if (sizeOf(join(stateDir, LEDGER_FILE)) <= this.#offset) return;
    const { lines, end } = readLedger(stateDir, this.#offset);
    this.#offset = end;
    const settled = new Set(lines.flatMap(({ kind, key }) => kind === "settled" ? key : []));
    for (const line of lines) {
      if (line.kind !== "admitted" || settled.has(line.key)) continue;
      settle(stateDir, { key: line.key, ...this.#take(line) });
    }
  }

  /** These act even when the ledger cannot be written. */
  halt(how: "stop" | "abort"): void {
    this.stopRequested = true;
    if (how === "abort") this.#abort.abort("abort");
  }

  /** Empties the pack's STEER.md into the next prompt. */
  takeSteerFile(): void {
    const { manifest, journal, note } = this.run;
    const path = join(manifest.packDir, STEER_FILE);
    if (sizeOf(path) === 0) return;
    let text;
    try {
      // Steering that could not be emptied would be delivered again and again.
      Deno.openSync(path, { write: true }).close();
      text = readProse(path, "the steering in").trim();
    } catch (error) {
      return note(`ignored ${STEER_FILE}: ${messageOf(error)}`);
    }
    // A crash may have fallen between journalling it and emptying the file.
    if (text && !journal.state.loop.steering.includes(text)) {
      journal.append({ kind: "input", key: crypto.randomUUID(), input: "steer", text });
    }
    Deno.truncateSync(path);
  }

  async wait(signal: AbortSignal): Promise<void> {
    await sleep(POLL_MS / 2, undefined, { signal }).catch(() => signal.throwIfAborted());
    this.drain();
  }

  close(): void {
    this.#closed = true;
    clearInterval(this.#timer);
  }

  [Symbol.dispose](): void {
    this.close();
  }

  #take({ kind: _, seq: __, ts, ...input }: Admitted): Pick<Settled, "outcome" | "note"> {
    const { journal, journal: { state } } = this.run;
    const applied = { outcome: "applied", note: "" } as const;
    if (state.loop.inputs.has(input.key)) return applied;
    if (input.input === "stop" || input.input === "abort") {
      if (ts < this.startedAt) return { outcome: "superseded", note: "the run was resumed" };
      this.halt(input.input);
    } else if (input.input === "set-budget") {
      journal.append({ kind: "limits", max_cost: input.usd || undefined, max_secs: state.maxSecs });
    } else if (input.input === "approve" || input.input === "deny") {
      if (!state.loop.approval) return { outcome: "rejected", note: "no approval is pending" };
      journal.append(
        input.input === "deny"
          ? { kind: "approval_resolved", outcome: "denied", reason: input.reason }
          : { kind: "approval_resolved", outcome: "granted", reason: "" },
      );
    }
    journal.append({ kind: "input", ...input });
    return applied;
  }
}

function sizeOf(path: string): number {
  const info = statSync(path, { throwIfNoEntry: false });
  return info?.isFile() ? info.size : 0;
}

function asksToStop(path: string): boolean {
  try {
    return sizeOf(path) > 0 && JSON.parse(readProse(path, STOP_FILE)).stop === true;
  } catch {
    return false; // It may be half written.
  }
}
