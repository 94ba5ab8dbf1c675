// The judge protocol: one line of JSON becomes a reading. Nothing a judge prints is ever fatal.

import { fieldOf, isObject, type Json, numberOf, own, tryParseJson } from "../../../dsl/json.ts";
import { describeExit, type Exit } from "../../base/process/mod.ts";
import { clip, figure } from "../../base/text/format.ts";
import { betterFor, type Metric, type Metrics, type Scale } from "../../journal/metrics.ts";
import type { JudgeSettings } from "../../pack/manifest/mod.ts";
import { type BenchOutput, plainLines, readBench } from "./formats/mod.ts";

const NOTE_LENGTH = 2000;
const MAX_METRICS = 1000;
/** Of each stream. */
const OUTPUT_LINES = 25;
const OUTPUT_LENGTH = 2000;

export type Reading = {
  /** A valid reading always has a score. */
  valid: boolean;
  score: number | null;
  tiebreak?: number;
  solved: boolean;
  note: string;
  detail?: Json;
  metrics?: Metrics;
  /** What the judge has to tell the agent; for an invalid reading, else the end of what it printed. */
  output?: string;
  /** The judge broke the protocol, as opposed to calling the candidate invalid. */
  malformed?: true;
};

export function invalid(note: string): Reading {
  return { valid: false, score: null, solved: false, note: clip(note, NOTE_LENGTH) };
}

/** The last line of stdout that starts with `{`, parsed; or what is wrong with it. */
export function lastObject(stdout: string): { value: Json } | { problem: string } {
  const line = plainLines(stdout).map((line) => line.trim()).findLast((line) => line[0] === "{");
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
    return "value" in found ? toReading(found.value, objective) : malformed(found.problem);
  }
  const said = "value" in found ? fieldOf(found.value, "note") : undefined;
  const stderr = typeof said === "string" && said ? said : exit.stderr;
  return malformed(`the judge failed: ${describeExit({ ...exit, stderr })}`);
}

/** What a benchmark tool printed. `scale` is the baseline's, for every reading but its first. */
export function readingOfBench(
  { objective, metric, direction }: JudgeSettings,
  exit: Exit,
  run: Omit<BenchOutput, "stdout" | "stderr">,
  scale?: Scale,
): { reading: Reading; scale?: Scale } {
  if (exit.code !== 0) {
    const how = describeExit({ ...exit, stderr: endOfOutput(exit) });
    return { reading: malformed(`the benchmark failed: ${how}`) };
  }
  const { stdout, stderr } = exit;
  const found = readBench({ ...run, stdout, stderr }, { metric, direction, scale });
  if ("problem" in found) return { reading: malformed(found.problem) };
  if ("scale" in found) {
    const { score, metrics } = found;
    const note = scoreNote(objective, score);
    return { reading: { valid: true, score, solved: false, note, metrics }, scale: found.scale };
  }
  const reading = readingOfExit(exit, objective);
  const picked = metric === undefined || metric === "score" ? undefined : metric;
  const chosen = picked === undefined ? undefined : own(reading.metrics ?? {}, picked);
  const better = direction ?? chosen?.better;
  if (!reading.valid) return { reading };
  if (picked && !chosen) return { reading: malformed(`the reading lacks the metric ${picked}`) };
  if (!better) {
    const fix = "give --higher or --lower ([judge].direction)";
    return { reading: malformed(`nothing says which way the score is better; ${fix}`) };
  }
  const unit = chosen?.unit ?? "";
  return {
    reading: chosen
      ? { ...reading, score: chosen.value, note: scoreNote(objective, chosen.value) }
      : reading,
    scale: { format: "json", scored: picked ? [picked] : [], unit, direction: better, units: {} },
  };
}

/** The note of a reading that has none of its own. */
export function scoreNote(objective: string, score: number): string {
  return `${objective} = ${figure(score)}`;
}

/** Why a reading is invalid, over the end of what the command printed. */
export function faultText({ note, output }: Reading): string {
  if (!output || note.includes(output)) return note;
  // The note quotes the same output, flattened.
  const cause = clip(note.replace(/(exit \d+): ….*/s, "$1"), 400);
  return `${cause}\n${output.replace(/^/gm, "  | ")}`;
}

export function endOfOutput({ stdout, stderr }: Exit): string {
  return [stdout, stderr].map((text) =>
    plainLines(text.slice(-8 * OUTPUT_LENGTH)).filter((line) => line.trim())
      .slice(-OUTPUT_LINES).join("\n").slice(-OUTPUT_LENGTH).toWellFormed()
  ).filter(Boolean).join("\n");
}

/** `validByDefault` is for a task's output, which need not say. */
export function toReading(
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
  const printed = field("output");
  const end = typeof printed === "string" ? printed.slice(-2 * OUTPUT_LENGTH) : undefined;
  if (!valid) return { ...invalid(note || "invalid"), detail, output: end };

  const [score, tiebreak] = [numberOf(field("score")), numberOf(field("tiebreak"))];
  const solved = field("solved") ?? false;
  if (score === undefined || !Number.isFinite(score)) {
    return wrong("score", "a finite number", own(output, "score"));
  }
  if (field("tiebreak") !== undefined && !Number.isFinite(tiebreak)) {
    return wrong("tiebreak", "a finite number", field("tiebreak"));
  }
  if (typeof solved !== "boolean") return wrong("solved", "true or false", solved);
  const metrics = metricsIn(field("metrics"));
  if (metrics === null) {
    const rule = `an object of at most ${MAX_METRICS} numbers, or of objects with a "value"`;
    return wrong("metrics", rule, field("metrics"));
  }
  return {
    valid,
    score,
    tiebreak,
    solved,
    note: note || `${objective} = ${score}`,
    detail,
    metrics,
    ...end && { output: end },
  };
}

/** Each is a number, or `{value, unit?, better?}`. Null if one is neither. */
function metricsIn(given: Json | undefined): Metrics | undefined | null {
  if (given === undefined) return;
  if (!isObject(given) || Object.keys(given).length > MAX_METRICS) return null;
  const entries = Object.entries(given).map(([name, entry]): [string, Metric] => {
    const [named, said] = [fieldOf(entry, "unit"), fieldOf(entry, "better")];
    const unit = typeof named === "string" ? clip(named, 40) : "";
    const better = said === "lower" || said === "higher" ? said : betterFor(unit);
    return [name, { value: numberOf(fieldOf(entry, "value") ?? entry) ?? NaN, unit, better }];
  });
  return entries.every(([, { value }]) => Number.isFinite(value))
    ? Object.fromEntries(entries)
    : null;
}

export function reportedTotal({ detail }: Reading): number | null {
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
