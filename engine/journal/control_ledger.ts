// The admission ledger. Every input is written here before it acts, by the control bridge or by a
// command in another process, so it also serves as a live run's inbox.

import { Buffer } from "node:buffer";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { UserError } from "../../dsl/errors.ts";
import { fieldOf, type Json } from "../../dsl/json.ts";
import { didYouMean } from "../../dsl/suggest.ts";
import { writeAll } from "../base/files.ts";
import { parseEvent } from "./events.ts";
import type { Input } from "./loop_events.ts";
import { LEDGER_FILE } from "./mod.ts";
import { readLines } from "./read.ts";

const MAX_KEY_BYTES = 256;
const MAX_TEXT_BYTES = 64 * 1024;
const INPUTS = [
  "steer",
  "pause",
  "resume",
  "stop",
  "abort",
  "set-budget",
  "rescope",
  "approve",
  "deny",
];

export type Admitted = { kind: "admitted"; key: string; seq: number; ts: number } & Input;

export interface Settled {
  kind: "settled";
  key: string;
  outcome: "applied" | "superseded" | "rejected";
  ts: number;
  note: string;
}

/** The input that a command `name` with these arguments stands for. */
export function parseInput(name: string, args: Json): Input {
  const text = (key: string, fallback?: string) => {
    const value = fieldOf(args, key) ?? fallback;
    if (typeof value !== "string" || !value.trim()) {
      throw new UserError(`${name} needs some ${key}`);
    }
    if (Buffer.byteLength(value) <= MAX_TEXT_BYTES) return value.trim();
    throw new UserError(`the ${key} of ${name} is over the limit of 64 KiB`);
  };
  if (name === "steer") return { input: name, text: text("text") };
  if (name === "rescope") return { input: name, regime: text("regime") };
  if (name === "deny") return { input: name, reason: text("reason", "the approval was denied") };
  if (name === "set-budget") {
    const usd = fieldOf(args, "usd");
    if (typeof usd === "number" && usd >= 0 && Number.isFinite(usd)) return { input: name, usd };
    throw new UserError("set-budget needs usd, a number of dollars; 0 lifts the ceiling");
  }
  if (INPUTS.includes(name)) return { input: name } as Input;
  throw new UserError(`there is no command ${JSON.stringify(name)}${didYouMean(name, INPUTS)}`);
}

/** Writes an input down. The same `id` with the same input again is a duplicate, and does nothing. */
export function admit(stateDir: string, input: Input, id?: string): { key: string; dup: boolean } {
  if (id !== undefined && (id === "" || Buffer.byteLength(id) > MAX_KEY_BYTES)) {
    throw new UserError(`an id must have 1 to ${MAX_KEY_BYTES} bytes`);
  }
  using file = openLocked(stateDir);
  const admitted = readLedger(stateDir).lines.filter((line) => line.kind === "admitted");
  const earlier = admitted.find(({ key }) => key === id);
  if (earlier) {
    if (
      Object.entries(input).every(([key, value]) => isDeepStrictEqual(fieldOf(earlier, key), value))
    ) {
      return { key: earlier.key, dup: true };
    }
    throw new UserError(`the id ${JSON.stringify(id)} was already used for another input`);
  }
  const key = id ?? crypto.randomUUID();
  append(file, { kind: "admitted", key, seq: admitted.length + 1, ts: Date.now(), ...input });
  return { key, dup: false };
}

export function settle(stateDir: string, line: Pick<Settled, "key" | "outcome" | "note">): void {
  using file = openLocked(stateDir);
  append(file, { kind: "settled", ...line, ts: Date.now() });
}

/** The whole lines from byte `offset` on, and where they end. */
export function readLedger(
  stateDir: string,
  offset = 0,
): { lines: (Admitted | Settled)[]; end: number } {
  const path = join(stateDir, LEDGER_FILE);
  const read = existsSync(path) ? [...readLines(path, offset)] : [];
  const lines = read.flatMap(({ line }) => parseEvent(line) ?? []) as unknown[];
  return { lines: lines as (Admitted | Settled)[], end: read.at(-1)?.next ?? offset };
}

function openLocked(stateDir: string): Deno.FsFile {
  const path = join(stateDir, LEDGER_FILE);
  const file = Deno.openSync(path, { create: true, read: true, append: true, mode: 0o600 });
  file.lockSync(true);
  return file;
}

function append(file: Deno.FsFile, line: Admitted | Settled): void {
  // A crash may have left a torn line, which must not swallow this one.
  const last = new Uint8Array([0x0a]);
  if (file.statSync().size > 0) {
    file.seekSync(-1, Deno.SeekMode.End);
    file.readSync(last);
  }
  writeAll(file, `${last[0] === 0x0a ? "" : "\n"}${JSON.stringify(line)}\n`);
  file.syncDataSync();
}
