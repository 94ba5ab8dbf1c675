// The judge protocol: one line of JSON becomes a reading. Nothing a judge prints is ever fatal.

import { fieldOf, isObject, type Json, numberOf, own, tryParseJson } from "../../../dsl/json.ts";
import { describeExit, type Exit, lastLine } from "../../base/process/mod.ts";
import { clip } from "../../base/text/format.ts";

const NOTE_LENGTH = 2000;

export type Reading = {
  /** A valid reading always has a score. */
  valid: boolean;
  score: number | null;
  tiebreak?: number;
  solved: boolean;
  note: string;
  detail?: Json;
  /** The judge broke the protocol, as opposed to calling the candidate invalid. */
  malformed?: true;
};

export function invalid(note: string): Reading {
  return { valid: false, score: null, solved: false, note: clip(note, NOTE_LENGTH) };
}

/** The last line of stdout that starts with `{`, parsed; or what is wrong with it. */
export function lastObject(stdout: string): { value: Json } | { problem: string } {
  const line = lastLine(stdout, (line) => line.startsWith("{"));
  if (line === undefined) {
    return { problem: 'the judge printed no line like {"valid": true, "score": 3}' };
  }
  const value = tryParseJson(line);
  if (value !== undefined) return { value };
  const why = /\b(NaN|Infinity)\b/.test(line) ? "has a number that is not finite" : "is not JSON";
  return { problem: `the judge's line ${why}: ${clip(line, 200)}` };
}

export function readingOfExit(exit: Exit, objective: string): Reading {
  const found = lastObject(exit.stdout);
  if (exit.ending === "exited" && exit.code === 0) {
    return "value" in found ? readingOf(found.value, objective) : malformed(found.problem);
  }
  const said = "value" in found ? fieldOf(found.value, "note") : undefined;
  const stderr = typeof said === "string" && said ? said : exit.stderr;
  return malformed(`the judge failed: ${describeExit({ ...exit, stderr })}`);
}

/** `validByDefault` is for a task's output, which need not say. */
export function readingOf(
  output: Json | undefined,
  objective: string,
  { validByDefault = false } = {},
): Reading {
  if (!isObject(output)) return malformed("a reading must be a JSON object");
  const field = (key: string) => own(output, key) ?? undefined;
  const valid = field("valid") ?? (validByDefault || undefined);
  if (typeof valid !== "boolean") return wrong("valid", "true or false", valid);
  const said = field("note");
  const note = typeof said === "string" ? clip(said.trim(), NOTE_LENGTH) : "";
  const detail = field("detail");
  if (!valid) return { ...invalid(note || "invalid"), detail };

  const [score, tiebreak] = [numberOf(field("score")), numberOf(field("tiebreak"))];
  const solved = field("solved") ?? false;
  if (score === undefined || !Number.isFinite(score)) {
    return wrong("score", "a finite number", own(output, "score"));
  }
  if (field("tiebreak") !== undefined && !Number.isFinite(tiebreak)) {
    return wrong("tiebreak", "a finite number", field("tiebreak"));
  }
  if (typeof solved !== "boolean") return wrong("solved", "true or false", solved);
  return { valid, score, tiebreak, solved, note: note || `${objective} = ${score}`, detail };
}

export function totalOf({ detail }: Reading): number | null {
  const total = fieldOf(detail, "total");
  return Number.isInteger(total) ? total as number : null;
}

function wrong(key: string, rule: string, value: Json | undefined): Reading {
  const shown = typeof value === "number" ? String(value) : JSON.stringify(value);
  const actual = value === undefined ? "but it is missing" : `not ${clip(shown, 80)}`;
  return malformed(`the reading's "${key}" must be ${rule}, ${actual}`);
}

export function malformed(note: string): Reading {
  return { ...invalid(note), malformed: true };
}
