// The JSON that a benchmark tool wrote in this reading, to a file or to stdout.

import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import type { Json } from "../../../../dsl/json.ts";
import { lastChange } from "../../workspace/files.ts";

const WORD = String.raw`((?:"[^"]*"|'[^']*'|\\.|[^\s;&|<>()"'])+)`;
const FLAGS = "--export-json|--benchmark-json|--benchmark_out|-rff|--outputJson";
const AFTER_FLAG = new RegExp(String.raw`(?:${FLAGS})(?:=|\s+)${WORD}`, "g");
const AFTER_CD = new RegExp(String.raw`\bcd\s+${WORD}`, "g");
const ANY_JSON_FILE = /"([^"]+\.json)"|'([^']+\.json)'|(?<![^\s=<>])([^\s=<>"']+\.json)\b/g;
/** pytest-benchmark, JMH and Vitest say so, with the path unquoted. */
const ANNOUNCED =
  /(?:benchmark data in:|result is saved to|report written to) (?:<.*name=')?(.+?)(?:'>)?$/;
/** A file's times come from a clock that lags by up to one tick of the kernel. */
const CLOCK_LAG_MS = 10;
const MAX_FILE_BYTES = 256 * 1024 * 1024;

interface Place {
  command: string;
  cwd: string;
  startedAt: number;
  locate?(path: string): string | undefined;
}

/** Files that the command or its output names, if they were written since it started. */
export function writtenDocuments(
  { command, cwd, startedAt, locate = (path) => path }: Place,
  lines: string[],
): Json[] {
  const names = [command, ...lines].flatMap((line) => [
    ...wordsAfter(AFTER_FLAG, line),
    ...line.matchAll(ANY_JSON_FILE).map(([, double, single, bare]) => double ?? single ?? bare),
    ...ANNOUNCED.exec(line)?.slice(1) ?? [],
  ]);
  const folders = [cwd];
  for (const folder of wordsAfter(AFTER_CD, command)) {
    folders.push(resolve(folders.at(-1)!, folder));
  }
  const paths = new Set(folders.flatMap((folder) => names.map((name) => resolve(folder, name))));
  return [...paths].flatMap((path) => locate(path) ?? [])
    .flatMap((path) => parsed(freshText(path, startedAt)));
}

/** Documents on one line, or indented between brackets that have lines of their own. */
export function printedDocuments(lines: string[]): Json[] {
  const documents: Json[] = [];
  let start = -1;
  lines.forEach((line, index) => {
    if (/^[{[]\s*$/.test(line)) start = index;
    else if (/^[{[]\s*["{]/.test(line)) documents.push(...parsed(line));
    else if (start >= 0 && /^[}\]]/.test(line)) {
      documents.push(...parsed(lines.slice(start, index).join("\n") + line[0]));
      start = -1;
    }
  });
  return documents;
}

function wordsAfter(pattern: RegExp, line: string): string[] {
  return [...line.matchAll(pattern)].map(([, word]) =>
    word.replace(/"([^"]*)"|'([^']*)'|\\(.)/g, "$1$2$3")
  );
}

function freshText(path: string, startedAt: number): string {
  try {
    const stats = statSync(path);
    // Anyone can set the first of the two times, to the future too.
    const fresh =
      Math.min(stats.mtimeMs, lastChange(stats.mtimeMs, stats.ctimeMs)) >= startedAt - CLOCK_LAG_MS;
    return fresh && stats.isFile() && stats.size <= MAX_FILE_BYTES
      ? readFileSync(path, "utf8")
      : "";
  } catch {
    return ""; // Most words that look like a file are not one.
  }
}

function parsed(text: string): Json[] {
  try {
    // Google Benchmark and Python write NaN and Infinity, which JSON lacks.
    return [JSON.parse(text.trim().replace(/(?<=": )-?(?:NaN|Infinity)(?=\s*[,}])/g, "null"))];
  } catch {
    return [];
  }
}
