// How a command ended, and why a script would not run. Shells say "not found" for a file that is
// plainly there.

import { existsSync } from "node:fs";
import { basename, resolve } from "node:path";
import { readRange } from "../files.ts";
import { shellQuote } from "../text/format.ts";
import type { Exit } from "./types.ts";

const SHELLS = /^(sh|bash|dash|ksh|zsh|source|\.)$/;
const WORD = /"([^"]*)"|'([^']*)'|([;&|(\n]+)|((?:\\.|[^\s;&|()<>"'])+)/g;
const MAX_WORDS = 64;
const HEAD_BYTES = 512;

interface Place {
  cwd: string;
  /** The PATH variable. */
  path: string;
}

/** The cause and fix, if a script named by the failed command cannot run as it is saved. */
export function diagnose(argv: string[], code: number, place: Place): string | undefined {
  const commands = argv[1] === "-c" && argv[2] ? simpleCommands(argv[2]) : [argv];
  for (const words of commands) {
    const [program, script] = words.filter((word) => !/^(\w+=|exec$|-)/.test(word));
    if (!program) continue;
    const hint = SHELLS.test(basename(program))
      ? script && lineEndProblem(script, readScript(script, place)?.head ?? "")
      : (code === 126 || code === 127) && startProblem(program, place);
    if (hint) return hint;
  }
}

export function simpleCommands(text: string): string[][] {
  const commands: string[][] = [[]];
  for (const [, double, single, separator, bare] of text.matchAll(WORD).take(MAX_WORDS)) {
    if (separator) commands.push([]);
    else commands.at(-1)!.push(double ?? single ?? bare.replace(/\\(.)/g, "$1"));
  }
  return commands;
}

function startProblem(name: string, place: Place): string | undefined {
  const script = readScript(name, place);
  if (!script) return;
  if (!name.includes("/")) {
    return onPath(name, place) ? undefined : `${name} is not on PATH; write it as ./${name}`;
  }
  if (!script.runnable) return `${name} is not executable; run chmod +x ${shellQuote(name)}`;
  if (script.head.startsWith("\uFEFF#!")) {
    return `${name} starts with a byte-order mark, which hides its #! line; save it without one`;
  }
  return lineEndProblem(name, script.head) ?? interpreterProblem(name, script.head, place);
}

function lineEndProblem(name: string, head: string): string | undefined {
  if (/^[^\n\0]*\r\n/.test(head)) return `${name} has CRLF line ends; save it with LF line ends`;
}

function interpreterProblem(name: string, head: string, place: Place): string | undefined {
  const [first, ...rest] = /^#!\s*(.*)/.exec(head)?.[1].trim().split(/\s+/) ?? [];
  if (!first) return;
  const viaEnv = basename(first) === "env" && existsSync(first);
  const interpreter = viaEnv ? rest.find((word) => !/^-|=/.test(word)) : first;
  if (!interpreter || onPath(interpreter, place)) return;
  return `${name} needs the interpreter ${interpreter}, which is missing; ` +
    "install it or change the #! line";
}

function onPath(program: string, { cwd, path }: Place): boolean {
  return path.split(":").some((folder) => existsSync(resolve(cwd, folder, program)));
}

function readScript(name: string, { cwd }: Place): { head: string; runnable: boolean } | undefined {
  try {
    const { isFile, mode } = Deno.statSync(resolve(cwd, name));
    if (!isFile) return;
    const head = readRange(resolve(cwd, name), 0, HEAD_BYTES).toString();
    return { head, runnable: (mode! & 0o111) !== 0 };
  } catch {
    return undefined;
  }
}

const TAIL_LENGTH = 400;

/** The last non-blank line, trimmed; with `test`, the last one that passes it. */
export function lastLine(text: string, test?: (line: string) => boolean): string | undefined {
  for (let end = text.length; end > 0;) {
    const start = text.lastIndexOf("\n", end - 1);
    const line = text.slice(start + 1, end).trim();
    if (line && (!test || test(line))) return line;
    end = start;
  }
}

/** How a command ended, in one short line. */
export function describeExit(exit: Exit): string {
  if (exit.ending === "aborted") return "interrupted";
  if (exit.ending === "spawn_failed") return `could not start: ${exit.hint}`;
  const ending = exit.ending === "timeout" ? "timed out" : `exit ${exit.code}`;
  // Before the output, where a note that is cut short keeps it.
  const head = exit.blocked ? `${ending} (${exit.blocked})` : ending;
  const said = exit.stderr.trim().replace(/\s+/g, " ");
  const tail = said.length > TAIL_LENGTH ? `…${said.slice(-TAIL_LENGTH).toWellFormed()}` : said;
  return `${head}${tail && `: ${tail}`}${exit.hint ? ` (${exit.hint})` : ""}`;
}
