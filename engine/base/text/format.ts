const CONTROLS = /[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;
const COLOUR_CODES = /\p{Cc}\[[\d;]*m/gu;

/** At most `limit` characters, ending in an ellipsis when cut. */
export function clip(text: string, limit: number): string {
  return text.length <= limit ? text : `${text.slice(0, limit - 1).toWellFormed()}…`;
}

/** `1 task`, `2 tasks`. */
export function plural(count: number, noun: string, nouns = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : nouns}`;
}

/** `a, b and 3 more`. */
export function listSome(items: string[], most: number): string {
  const hidden = items.length - most;
  return items.slice(0, most).join(", ") + (hidden > 0 ? ` and ${hidden} more` : "");
}

/** Where some of the cost is unknown it says so, and never shows $0. */
export function formatCost(usd: number, unknown = false, places = 4): string {
  if (unknown && usd === 0) return "unknown";
  return `$${usd.toFixed(places)}${unknown ? "+unknown" : ""}`;
}

/** To the cent, unless that would hide it. */
export function dollars(usd: number, unknown = false): string {
  return formatCost(usd, unknown, unknown || (usd > 0 && usd < 0.01) ? 4 : 2);
}

/** One word of a POSIX shell command, quoted only if it has to be. */
export function shellQuote(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

/** Time taken, for a person: `4.2s`, `3m7s`, `2h15m`. */
export function formatElapsed(secs: number): string {
  if (secs < 60) return `${secs.toFixed(1)}s`;
  const [minutes, rest] = [Math.floor(secs / 60), Math.floor(secs % 60)];
  return minutes < 60 ? `${minutes}m${rest}s` : `${Math.floor(minutes / 60)}h${minutes % 60}m`;
}

/** One UTF-16 unit as JSON escapes it. */
export function unicodeEscape(unit: string): string {
  return `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** A score to seven significant digits; whole numbers keep all of theirs. */
export function figure(score: number | null): string {
  if (score === null) return "-";
  return String(Number.isInteger(score) ? score : Number(score.toPrecision(7)));
}

/** Roughly, the words of a shell command: enough to find the files that it names. */
export function shellWords(command: string): string[] {
  return [...command.matchAll(/"([^"]*)"|'([^']*)'|([^\s"';|&<>()`=]+)/g)]
    .map(([, double, single, bare]) => double ?? single ?? bare)
    .filter((word) => word.length < 1000 && !word.includes("\0"));
}

/** `[label] ` before each line. */
export function labelled(label: string, lines: string): string {
  // `$` is special in a replacement.
  return `[${label}] ${lines.replaceAll("\n", `\n[${label.split("$").join("$$")}] `)}`;
}

/** Each row as a line, with its cells padded into columns. */
export function inColumns(rows: string[][]): string[] {
  const widths = rows[0]?.map((_, at) => Math.max(...rows.map((row) => row[at].length)));
  return rows.map((row) => row.map((cell, at) => cell.padEnd(widths[at])).join("  ").trimEnd());
}

/** Enough of a `sha256:` digest for a person to tell it from the others. */
export function digestLabel(digest: string): string {
  return digest.replace(/^sha256:/, "").slice(0, 12);
}

/**
 * One line, with colour codes dropped and other control characters spelled out. Text that came from
 * a task, a file or a flag must not drive the terminal it is shown on.
 */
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
