// Lines of styled text that fit a terminal's width.

import stringWidth from "string-width";
import { printable } from "../../base/text/format.ts";
import type { Tone } from "../flow/wording.ts";

export type Style = Tone | "strong";
export type Span = string | [text: string, style: Style];
export type Line = Span[];

const CODES: Record<Style, string> = {
  good: "32",
  bad: "31",
  warn: "33",
  live: "36",
  idle: "2",
  plain: "2",
  strong: "1",
};
/** Accents take no room, so a text may need more characters than it has columns. */
const CHARACTERS_PER_COLUMN = 8;

const graphemes = new Intl.Segmenter();

export function paint(text: string, style: Style): string {
  return `\x1b[${CODES[style]}m${text}\x1b[0m`;
}

export function renderLine(line: Line, columns: number, colour: boolean): string {
  let rendered = "";
  for (const span of line) {
    const [raw, style] = typeof span === "string" ? [span] : span;
    const text = cut(raw, columns);
    columns -= stringWidth(text);
    rendered += colour && style && text ? paint(text, style) : text;
  }
  return rendered.trimEnd();
}

/** Broken between words, with the later lines indented. */
export function wrapped(text: string, columns: number, indent: number): string {
  const lines = [""];
  for (const word of text.split(/(?<= )(?! )/)) {
    const line = lines.at(-1)!;
    if (line.trim() && stringWidth(line + word.trimEnd()) > columns) lines.push(" ".repeat(indent));
    lines[lines.length - 1] += word;
  }
  return lines.map((line) => line.trimEnd()).join("\n");
}

/** Exactly `columns` wide. */
export function cell(text: string, columns: number): string {
  const shown = cut(text, columns);
  return shown + " ".repeat(columns - stringWidth(shown));
}

function cut(raw: string, columns: number): string {
  if (columns <= 0) return "";
  const text = printable(raw.slice(0, columns * CHARACTERS_PER_COLUMN).toWellFormed());
  if (stringWidth(text) <= columns) return text;
  let kept = "";
  for (const { segment } of graphemes.segment(text)) {
    columns -= stringWidth(segment);
    if (columns < 1) break;
    kept += segment;
  }
  return `${kept}…`;
}
