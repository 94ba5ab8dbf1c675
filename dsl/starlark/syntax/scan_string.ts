import type { Source } from "./source.ts";

const SIMPLE_ESCAPES: Record<string, string> = {
  "\n": "",
  "\\": "\\",
  "'": "'",
  '"': '"',
  a: "\x07",
  b: "\b",
  f: "\f",
  n: "\n",
  r: "\r",
  t: "\t",
  v: "\v",
};
const ESCAPE = /\\([0-7]{1,3}|x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|[^])/g;

/** Reads the string literal whose opening quote is at `start`. */
export function scanString(
  source: Source,
  start: number,
  raw: boolean,
): { value: string; end: number } {
  const { text } = source;
  const triple = text[start].repeat(3);
  const quote = text.startsWith(triple, start) ? triple : text[start];
  const first = start + quote.length;
  let at = first;
  while (text[at] !== quote[0] || !text.startsWith(quote, at)) {
    if (at >= text.length || (text[at] === "\n" && quote !== triple)) {
      const advice = quote === triple ? "" : "; text of several lines needs triple quotes";
      throw source.error(`this string is never closed${advice}`, { start, end: first });
    }
    at += text[at] === "\\" ? 2 : 1;
  }
  const body = text.slice(first, at);
  const plain = raw || !body.includes("\\");
  return { value: plain ? body : unescape(body, source, first), end: at + quote.length };
}

function unescape(body: string, source: Source, offset: number): string {
  return body.replace(ESCAPE, (escape: string, code: string, at: number) => {
    if (code in SIMPLE_ESCAPES) return SIMPLE_ESCAPES[code];
    // Regular expressions and shell commands are full of backslashes that mean themselves.
    if (!/^[0-7xuU]/.test(code)) return escape;
    const point = /^\d/.test(code) ? parseInt(code, 8) : parseInt(code.slice(1), 16);
    if (point < 0xd800 || (point > 0xdfff && point <= 0x10ffff)) return String.fromCodePoint(point);
    const span = { start: offset + at, end: offset + at + escape.length };
    throw source.error(`invalid escape ${escape}; write \\\\ for a backslash`, span);
  });
}
