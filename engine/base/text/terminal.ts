// Text that came from a task, a file or a flag must not drive the terminal it is shown on.

import { unicodeEscape } from "./format.ts";

const CONTROLS = /[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;
const COLOUR_CODES = /\p{Cc}\[[\d;]*m/gu;

/** One line, with colour codes dropped and other control characters spelled out. */
export function printable(text: string): string {
  return text.replace(COLOUR_CODES, "").replace(/[\r\n\t]+/g, " ").replace(
    CONTROLS,
    unicodeEscape,
  );
}

/** The same for each line, keeping the line breaks. */
export function printableLines(text: string): string {
  return text.split(/\r?\n/).map(printable).join("\n");
}
