// What the next turn is told about earlier ones, in a size that does not grow with the run.

import {
  explain,
  isBaseline,
  isKept,
  type LoopState,
  type ResultRow,
} from "../../../journal/loop_state.ts";
import { clip, plural } from "../../../base/text/format.ts";
import { fenced } from "../../../base/text/markdown.ts";

const RECENT = 12;
const EARLIER_KEEPS = 5;
const EARLIER_FAILURES = 15;
/** How far back to look for failures that differ from the recent ones. */
const LOOK_BACK = 500;
const LINE_LENGTH = 320;
const SHORT_LINE_LENGTH = 180;
const OUTPUT_LENGTH = 4000;
const RUNNERS_UP = 4;
const RUNNERS_UP_DIFF_LENGTH = 6000;

/** Empty before the first candidate. At most about 12,000 characters. */
export function memoryOf({ rows }: LoopState): string {
  const tried = rows.slice(-LOOK_BACK).filter((row) =>
    !isBaseline(row) && row.phase !== "infra" && row.phase !== "epilogue"
  );
  if (tried.length === 0) return "";
  const [earlier, recent] = [tried.slice(0, -RECENT), tried.slice(-RECENT)];
  const list = (title: string, lines: string[]) => lines.length > 0 ? [title, ...lines, ""] : [];
  const keeps = earlier.filter(isKept).slice(-EARLIER_KEEPS);
  return [
    "## What has been tried",
    "",
    ...list("Kept earlier:", keeps.map((row) => lineOf(row, SHORT_LINE_LENGTH))),
    ...list("Failed earlier:", earlierFailures(earlier)),
    ...list("Most recent, oldest first:", recent.map((row) => lineOf(row, LINE_LENGTH))),
    "RESULTS.md has every attempt. Do not repeat one that failed.",
    ...lastOutput(tried),
  ].join("\n");
}

/** The wide round's other winners, whose ideas may add to the one that was kept. */
export function runnersUpOf({ rows, settings }: LoopState): string {
  const shown = rows.slice(0, 4 * settings!.wide + 1)
    .filter((row) => row.decision === "wide-keep" && !isKept(row)).slice(0, RUNNERS_UP);
  if (shown.length === 0) return "";
  return [
    "## Runners-up of the wide round",
    "These also beat the baseline, but are not applied. Each diff is against the baseline.",
    ...shown.map((row) =>
      `${lineOf(row, LINE_LENGTH)}\n\n` +
      fenced(clip(row.diff, Math.floor(RUNNERS_UP_DIFF_LENGTH / shown.length)), "diff")
    ),
  ].join("\n\n");
}

/** What the last iteration's failure printed, since a line cannot hold a failing test. */
function lastOutput(tried: ResultRow[]): string[] {
  const { iter } = tried.at(-1)!;
  const output = tried.findLast((row) => row.iter === iter && row.output)?.output;
  return output
    ? [
      "",
      `The failure in iteration ${iter} ended with:`,
      fenced(output.slice(-OUTPUT_LENGTH).toWellFormed(), "text"),
    ]
    : [];
}

/** One line for each kind of failure, the most repeated first. */
function earlierFailures(rows: ResultRow[]): string[] {
  const kinds = Map.groupBy(
    rows.filter((row) => !isKept(row)),
    (row) => `${row.paths} ${explain(row).replace(/[\d.+-]+/g, "#")}`,
  );
  return [...kinds.values()].reverse().sort((a, b) => b.length - a.length)
    .slice(0, EARLIER_FAILURES).map((alike) => {
      const line = lineOf(alike.at(-1)!, SHORT_LINE_LENGTH);
      return alike.length > 1 ? `${line} (and ${plural(alike.length - 1, "other")} like it)` : line;
    });
}

/** The reason comes before the candidate's own words, so that it survives the cut. */
function lineOf(row: ResultRow, length: number): string {
  const { iter, decision, note, reason, paths = [], score } = row;
  const parts = [
    `- iteration ${iter}, ${decision}${score === null ? "" : ` at ${score}`}`,
    reason && !note.includes(reason) ? `${clip(reason, length / 2)}; ${note}` : note,
  ];
  const where = paths.length > 0 ? ` [${paths.slice(0, 3).join(", ")}]` : "";
  return clip(`${parts.join(": ")}${where}`.replace(/\s+/g, " "), length);
}
