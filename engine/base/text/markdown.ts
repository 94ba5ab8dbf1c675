// Other people's text in Markdown. Inside code, GitHub sees no markup, link, mention or keyword.

import { printable } from "./format.ts";

/** One line. With `cell`, it can stand in a table. */
export function codeSpan(text: string, { cell = false } = {}): string {
  const line = printable(text).trim();
  if (!line) return "";
  // Parsers disagree on a backslash before a cell's pipe, so the pipe gives way to a lookalike.
  const content = cell ? line.replaceAll("|", "¦") : line;
  const ticks = ticksFor(line, 1);
  return ticks.length > 1 ? `${ticks} ${content} ${ticks}` : `\`${content}\``;
}

export function codeBlock(text: string): string {
  const lines = text.trimEnd().split(/\r?\n/).map((line) =>
    line.split("\t").map(printable).join("\t")
  );
  return fenced(lines.join("\n"), "text");
}

/** A code block that the text cannot close. Control characters stay, so it is for prompts. */
export function fenced(text: string, language: string): string {
  const ticks = ticksFor(text, 3);
  return `${ticks}${language}\n${text.trimEnd()}\n${ticks}`;
}

function ticksFor(text: string, fewest: number): string {
  const runs: string[] = text.match(/`+/g) ?? [];
  return "`".repeat(runs.reduce((most, run) => Math.max(most, run.length + 1), fewest));
}

/**
 * Other people's words for a one-line message. GitHub acts on a pushed commit's message, even inside
 * backticks: it notifies whoever is mentioned, links and closes issues, and skips the checks on
 * request. A visible space breaks each thing that would act.
 */
export function inertInCommit(text: string): string {
  return text
    .replace(/(?<![a-z0-9])@(?=\w)|#(?=\d)|\bGH-(?=\d)|\/(?:issues|pull)\/(?=\d)/gi, "$& ")
    .replace(/\[((?:skip|no) \w+|\w+ skip)\]/gi, "($1)");
}
