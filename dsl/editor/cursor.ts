// Reads text that is being typed. The parser stops at the first mistake, and this never does.

import { SourceError } from "../errors.ts";
import { parse, Source, type syntax } from "../starlark/mod.ts";
import type { WorkflowSource } from "../workflow/compile.ts";

const TOKEN =
  /#.*|("""|''')(?:\\[^]|[^])*?(?:\1|$)|(["'])(?:\\[^]|[^\n])*?(?:\2|(?=\n)|$)|[\p{L}\p{M}\p{N}_]+|[=!<>]=|\S/gu;
const CLOSED_STRING = /^(?:("""|''')[^]*\1|(["'])(?:\\[^]|(?!\2)[^\\])*\2)$/;
const WORD = /^[\p{L}_]/u;
const CLOSERS = new Map([["(", ")"], ["[", "]"], ["{", "}"]]);
const MAX_REPAIRS = 20;

/** A bracket that is open at the cursor. */
export interface Bracket {
  closer: string;
  /** For a call of a plain name. */
  callee?: string;
  /** The tokens of each argument or item so far. Nested brackets leave only their opener. */
  items: string[][];
}

export interface Cursor {
  inside: "code" | "string" | "comment";
  /** Innermost last. */
  brackets: Bracket[];
  /** `["scan", "files"]` after `scan.files.`, and `[]` after a dot on anything else. */
  receiver?: string[];
  /** Where the name or the string's content under the cursor starts. */
  start: number;
}

/** The name or string that the cursor touches is in no bracket's items. */
export function cursorAt(text: string, offset: number): Cursor {
  const top = statementAround(text, offset).start;
  const tokens = Array.from(text.slice(top, offset).matchAll(TOKEN), ([token]) => token);
  const last = text.slice(top, offset).endsWith(tokens.at(-1) ?? "\0") ? tokens.at(-1)! : "";
  const [quote] = CLOSED_STRING.test(last) ? [] : /^(?:"""|'''|["'])/.exec(last) ?? [];
  const typed = quote || WORD.test(last) ? tokens.pop()! : "";
  return {
    inside: last.startsWith("#") ? "comment" : quote ? "string" : "code",
    brackets: openBrackets(tokens.filter((token) => !token.startsWith("#"))),
    receiver: tokens.at(-1) === "." ? namesBeforeDot(tokens) : undefined,
    start: offset - typed.length + (quote?.length ?? 0),
  };
}

/** The keyword of an argument's tokens. */
export function keywordIn(item: string[]): string | undefined {
  return item[1] === "=" ? item[0] : undefined;
}

function openBrackets(tokens: string[]): Bracket[] {
  const open: Bracket[] = [];
  for (const [index, token] of tokens.entries()) {
    const { closer, items } = open.at(-1) ?? {};
    if (token === closer) open.pop();
    else if (token === ",") items?.push([]);
    else items?.at(-1)?.push(token);
    if (!CLOSERS.has(token)) continue;
    const isCall = token === "(" && WORD.test(tokens[index - 1] ?? "") &&
      ![".", "def"].includes(tokens[index - 2]);
    const callee = isCall ? tokens[index - 1] : undefined;
    open.push({ closer: CLOSERS.get(token)!, callee, items: [[]] });
  }
  return open;
}

function namesBeforeDot(tokens: string[]): string[] {
  const names: string[] = [];
  for (let at = tokens.length - 1; tokens[at] === "."; at -= 2) {
    if (!WORD.test(tokens[at - 1] ?? "")) return [];
    names.unshift(tokens[at - 1]);
  }
  return names;
}

/**
 * A top-level statement starts with a name in the first column. Within brackets that may be an
 * argument, unless the line before cannot be followed by one.
 */
function statementAround(text: string, offset: number): { start: number; end: number } {
  let [start, depth, previous] = [0, 0, ""];
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    const continues = depth > 0 && index <= offset && /^[,([{]$/.test(previous);
    if (text[index - 1] === "\n" && WORD.test(token) && !/^el(if|se)$/.test(token) && !continues) {
      if (index > offset) return { start, end: index };
      [start, depth] = [index, 0];
    }
    depth += CLOSERS.has(token) ? 1 : ")]}".includes(token) ? -1 : 0;
    if (!token.startsWith("#")) previous = token;
  }
  return { start, end: text.length };
}

/** The text with the statement under the cursor ended there, so that it may parse. */
export function closedAt(text: string, offset: number, { inside, brackets }: Cursor): string {
  if (inside !== "code") return text;
  const closers = brackets.map(({ closer }) => closer).reverse().join("");
  const line = text.slice(text.lastIndexOf("\n", offset - 1) + 1, offset);
  const body = /^\s*(if|elif|for)\b[^:]*$/.test(line) ? ": pass" : "";
  const rest = text.slice(statementAround(text, offset).end);
  return `${text.slice(0, offset)}_${closers}${body}\n${rest}`;
}

/** Parses a file with blanks in place of the top-level statements that do not parse. */
export function parseLoosely({ file, text: written }: WorkflowSource): syntax.File {
  let { text } = new Source(file, written);
  for (let repairs = 0; repairs < MAX_REPAIRS; repairs++) {
    try {
      return parse({ file, text });
    } catch (error) {
      if (!(error instanceof SourceError)) throw error;
      const { line, column } = error.location;
      const above = text.split("\n", line - 1).reduce((sum, { length }) => sum + length + 1, 0);
      const { start, end } = statementAround(text, above + column - 1);
      const blanks = text.slice(start, end).replace(/[^\n]/g, " ");
      text = text.slice(0, start) + blanks + text.slice(end);
    }
  }
  return parse({ file, text: "" });
}
