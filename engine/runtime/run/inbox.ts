// Takes what operators say into the journal: the ledger's inputs, STEER.md and control.json.
// It is also where a run of either lane holds, and learns why it must end early.

import { rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../../dsl/errors.ts";
import { anySignal } from "../../base/signals.ts";
import { quotaReset } from "../../journal/clock.ts";
import { answerProblem, hasExpired, openGates } from "../../journal/gates.ts";
import { type Journal, LEDGER_FILE, PLAYBOOK, type Shutdown } from "../../journal/mod.ts";
import { readProse } from "../../pack/prose_file.ts";
import type { RunOptions } from "./options.ts";
import { type Admitted, readLedger, settle, type Settled } from "../../journal/control_ledger.ts";

const POLL_MS = 200;
const STOP_FILE = "control.json";
const STEER_FILE = "STEER.md";

interface Place {
  journal: Journal;
  stateDir: string;
  packDir: string;
}

export type Interruption = { outcome: "stopped" | "waiting"; reason: string; until?: number };

export const INTERRUPTED: Interruption = { outcome: "stopped", reason: "interrupted" };
export const STOP_REQUESTED: Interruption = { outcome: "stopped", reason: "a stop was requested" };

export class Inbox implements Disposable {
  /** The run is to end at the next checkpoint. */
  stopRequested = false;
  /** Aborts on an interrupt, an operator's `abort`, a wait under `noWait`, and an unreadable input. */
  readonly signal: AbortSignal;
  /** How the run ends once `signal` has aborted. Nothing if an error was the cause. */
  interruption?: Interruption = INTERRUPTED;
  readonly #abort = new AbortController();
  #offset = 0;
  #timer?: ReturnType<typeof setInterval>;
  #closed = false;

  /** A stop from before `startedAt` was meant for an earlier process. */
  constructor(
    private readonly run: Place,
    private readonly options: RunOptions,
    private readonly startedAt: number,
  ) {
    this.signal = anySignal(this.#abort.signal, options.signal);
    const path = join(run.stateDir, STOP_FILE);
    if ((statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Infinity) < startedAt) rmSync(path);
  }

  /** Keeps draining while a step runs, so that `abort` and `set-budget` act at once. */
  watch(): void {
    this.drain();
    this.#timer = setInterval(() => {
      try {
        this.drain();
        const until = quotaReset(this.run.journal.state);
        if (until) this.#leaveToWait(`a quota resets at ${new Date(until).toISOString()}`, until);
      } catch (error) {
        this.interruption = undefined;
        this.#abort.abort(error);
      }
    }, POLL_MS);
  }

  drain(): void {
    if (this.#closed) return;
    const { stateDir, journal } = this.run;
    this.stopRequested ||= asksToStop(join(stateDir, STOP_FILE));
    if (fileSize(join(stateDir, LEDGER_FILE)) > this.#offset) this.#readLedger();
    // After the ledger, which may hold an answer that came in time.
    for (const gate of openGates(journal.state)) {
      if (!hasExpired(gate, journal.now())) continue;
      journal.append({ kind: "task_answered", ...PLAYBOOK, task: gate.task, answer: null });
    }
  }

  #readLedger(): void {
    const { stateDir, journal } = this.run;
    const { lines, end } = readLedger(stateDir, this.#offset);
    this.#offset = end;
    const settled = new Set(lines.flatMap(({ kind, key }) => kind === "settled" ? key : []));
    for (const line of lines) {
      if (line.kind !== "admitted" || settled.has(line.key)) continue;
      const { outcome, note } = this.#take(line);
      const msg = `ignored ${line.input}: ${note}`;
      if (outcome === "rejected") journal.append({ kind: "note", msg, key: line.key });
      settle(stateDir, { key: line.key, outcome, note });
    }
  }

  /** These act even when the ledger cannot be written. */
  halt(how: "stop" | "abort"): void {
    this.stopRequested = true;
    if (how === "abort") this.#abort.abort("abort");
  }

  /** Empties the pack's STEER.md into the next prompt. */
  takeSteerFile(): void {
    const { packDir, journal } = this.run;
    const path = join(packDir, STEER_FILE);
    if (fileSize(path) === 0) return;
    let text;
    try {
      // Steering that could not be emptied would be delivered again and again.
      Deno.openSync(path, { write: true }).close();
      text = readProse(path, "the steering in").trim();
    } catch (error) {
      const msg = `ignored ${STEER_FILE}: ${messageOf(error)}`;
      return void journal.append({ kind: "note", msg });
    }
    // A crash may have fallen between journalling it and emptying the file.
    if (text && !journal.state.steering.includes(text)) {
      journal.append({ kind: "input", key: crypto.randomUUID(), input: "steer", text });
    }
    Deno.truncateSync(path);
  }

  /** Waits out a pause, or a loop's request for an approval. The clock stands still meanwhile. */
  async hold(): Promise<void> {
    const { signal, run: { journal, journal: { state, state: { loop } } } } = this;
    const parked = loop.approval?.mode === "block";
    const iter = loop.iterations;
    journal.append({ kind: "phase", phase: parked ? "parked" : "paused", iter });
    const limitSecs = parked ? loop.settings!.max_park_secs : undefined;
    const until = limitSecs === undefined ? undefined : loop.approval!.ts + limitSecs * 1000;
    while ((parked ? loop.approval : state.paused) && !this.stopRequested) {
      if (journal.now() >= (until ?? Infinity)) {
        const reason = "no approval came within --max-park";
        journal.append({ kind: "approval_resolved", outcome: "timeout", reason });
        continue;
      }
      this.#leaveToWait(parked ? "an approval is pending" : "it is paused", until);
      await sleep(POLL_MS / 2, undefined, { signal }).catch(() => signal.throwIfAborted());
      this.drain();
    }
    journal.append({ kind: "phase", phase: "iteration", iter });
  }

  /** The journal's last event. No input is taken in after it. */
  end(ending: Omit<Shutdown, "kind">): void {
    this[Symbol.dispose]();
    this.run.journal.append({ kind: "shutdown", ...ending });
  }

  [Symbol.dispose](): void {
    this.#closed = true;
    clearInterval(this.#timer);
  }

  #leaveToWait(reason: string, until?: number): void {
    if (!this.options.noWait || this.signal.aborted) return;
    // An input that it took in now would neither end the wait nor be left to wake the run.
    this[Symbol.dispose]();
    this.interruption = { outcome: "waiting", reason, until };
    this.#abort.abort("waiting");
  }

  #take({ kind: _, seq: __, ts, ...input }: Admitted): Pick<Settled, "outcome" | "note"> {
    const { journal, journal: { state } } = this.run;
    const applied = { outcome: "applied", note: "" } as const;
    if (state.inputs.has(input.key)) return applied;
    if (input.input === "stop" || input.input === "abort") {
      const isControllers = input.key.startsWith("controller-");
      if (ts < this.startedAt && !isControllers) {
        return { outcome: "superseded", note: "the run was resumed" };
      }
      this.halt(input.input);
    } else if (input.input === "set-budget") {
      journal.append({ kind: "limits", max_cost: input.usd || undefined, max_secs: state.maxSecs });
    } else if (input.input === "answer") {
      const { task, answer } = input;
      const gate = openGates(state).find((gate) => gate.task === task);
      const isOpen = gate?.evidence_digest === answer.evidence_digest &&
        !hasExpired(gate, Date.parse(answer.decided_at));
      const note = isOpen ? answerProblem(gate.questions, answer, Infinity) : `${task} is not open`;
      if (note) return { outcome: "rejected", note };
      journal.append({ kind: "task_answered", ...PLAYBOOK, task, answer });
    } else if (input.input === "rescope" && !state.loop.settings) {
      return { outcome: "rejected", note: "only a research loop can be re-scoped" };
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

function fileSize(path: string): number {
  const info = statSync(path, { throwIfNoEntry: false });
  return info?.isFile() ? info.size : 0;
}

function asksToStop(path: string): boolean {
  try {
    return fileSize(path) > 0 && JSON.parse(readProse(path, STOP_FILE)).stop === true;
  } catch {
    return false; // It may be half written.
  }
}
