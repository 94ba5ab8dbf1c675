// A comparison's figures as a table, for a terminal or as Markdown. Pure.

import { clip, inColumns, printable } from "../base/text/format.ts";
import { codeSpan } from "../base/text/markdown.ts";
import type { Change, Level } from "../host/judge/changes.ts";

const NAME_LENGTH = 100;

export function percent(share: number, digits = 3): string {
  return `${Number((100 * share).toPrecision(digits))}%`;
}

/** `parse 100 ms -> 90 ms, -10% (-11.2% to -8.9%)`. */
export function changeSummary(change: Change): string {
  const { name, unit, before, after } = change;
  const [from, to] = [before, after].map((level) =>
    levelText(level && { value: level.value }, unit)
  );
  return [`${clip(name, NAME_LENGTH)} ${from} -> ${to}`, shareText(change)].filter(Boolean)
    .join(", ");
}

export function changeTable(changes: Change[], sides: [string, string]): string[] {
  const rows = [
    ["metric", ...sides, "change (95% interval)", "pairs", "verdict"],
    ...changes.map(changeCells),
  ].map((cells) => cells.map(printable));
  return inColumns(rows);
}

/** Names and units are a benchmark's own text, so they are shown as code. */
export function changeMarkdown(changes: Change[], sides: [string, string]): string {
  const code = (text: string) => codeSpan(text, { cell: true });
  const header = ["Metric", ...sides.map(code), "Change (95% interval)", "Pairs", "Verdict"];
  const rows = changes.map((change) => {
    const [name, before, after, share, pairs, verdict] = changeCells(change);
    const shown = change.verdict === "worse" ? `**${verdict}**` : verdict;
    return [...[name, before, after].map(code), share, pairs, shown];
  });
  return [header, header.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`)
    .join("\n");
}

function changeCells(change: Change): string[] {
  const { name, unit, before, after, pairs, verdict, within, note } = change;
  return [
    clip(name, NAME_LENGTH),
    levelText(before, unit),
    levelText(after, unit),
    shareText(change),
    String(pairs),
    verdict + (within ? ` within ${percent(within)}` : "") + (note ? `: ${note}` : ""),
  ];
}

function levelText(level: Level | null, unit: string): string {
  if (!level) return "-";
  const { value, interval } = level;
  const digits = interval || !Number.isInteger(value) ? Number(value.toPrecision(5)) : value;
  const reach = interval && value !== 0 &&
    ` ±${percent((interval[1] - value) / Math.abs(value), 2)}`;
  return `${digits}${unit && ` ${clip(unit, 20)}`}${reach || ""}`;
}

function shareText({ change, interval }: Change): string {
  const signed = (share: number) => `${share > 0 ? "+" : ""}${percent(share)}`;
  if (change === null) return "";
  return signed(change) + (interval ? ` (${interval.map(signed).join(" to ")})` : "");
}
