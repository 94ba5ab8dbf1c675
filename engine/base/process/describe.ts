import type { Exit } from "./types.ts";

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
  const head = exit.ending === "timeout" ? "timed out" : `exit ${exit.code}`;
  const said = exit.stderr.trim().replace(/\s+/g, " ");
  const tail = said.length > TAIL_LENGTH ? `…${said.slice(-TAIL_LENGTH).toWellFormed()}` : said;
  return `${head}${tail && `: ${tail}`}${exit.hint ? ` (${exit.hint})` : ""}`;
}
