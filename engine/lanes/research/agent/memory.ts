// What the next turn is told about earlier ones, in a size that does not grow with the run.

import {
  explain,
  isCandidate,
  isKept,
  isStillKept,
  type LoopState,
  type ResultRow,
  rowLabel,
} from "../../../journal/loop_state.ts";
import { clip, figure, plural } from "../../../base/text/format.ts";
import { fenced } from "../../../base/text/markdown.ts";
import { DIFFS_FILE } from "./markers.ts";
import type { Past } from "./past.ts";

const SHOWN = { recent: 12, keeps: 8, unproven: 5, failures: 15, pastKeeps: 8, pastOthers: 10 };
/** How far back to look for failures that differ from the recent ones. */
const LOOK_BACK = 500;
const LINE_LENGTH = 700;
const SHORT_LINE_LENGTH = 240;
const OUTPUT_LENGTH = 4000;
const LESSONS_LENGTH = 6000;
const DIFF_LENGTH = 20_000;
const RUNNERS_UP = 4;
const SHOWN_DIFFS_LENGTH = 6000;

export interface Memory {
  /** Empty before the first candidate. At most about 30,000 characters. What changes least comes first. */
  text: string;
  /** Of each candidate that the text names. */
  diffs: string;
}

export function buildMemory(
  { rows, segments, lessons, settings }: LoopState,
  past: Past = { rows: [], lessons: [] },
  { toolless = false } = {},
): Memory {
  const isIdea = (row: ResultRow) => isCandidate(row) && row.phase !== "epilogue";
  const tried = rows.slice(-LOOK_BACK).filter(isIdea);
  const [earlier, recent] = [tried.slice(0, -SHOWN.recent), tried.slice(-SHOWN.recent)];
  const diffs = new Map<string, string>();
  const list = (
    title: string,
    some: (ResultRow | ResultRow[])[],
    length = SHORT_LINE_LENGTH,
    run = "",
  ) => {
    const lines = some.map((item) => {
      const alike = [item].flat();
      const row = alike.at(-1)!;
      const name = `${run}${row.phase === "wide" ? "" : "iteration "}${
        rowLabel(row, settings?.parallel)
      }`;
      if (row.diff) diffs.set(`${name}: ${clip(row.note, 200)}`, clip(row.diff, DIFF_LENGTH));
      const others = alike.length > 1 ? ` (and ${plural(alike.length - 1, "other")} like it)` : "";
      return memoryLine(name, row, length) + others;
    });
    return lines.length > 0 && [title, ...lines].join("\n");
  };
  const before = past.rows.filter(isIdea);
  const unproven = tried.filter(isUnproven).slice(-SHOWN.unproven);
  const ideas = [
    list(
      "Kept in earlier runs. One that is not in the files was not merged, so its owner may not want it:",
      before.filter(isKept).slice(-SHOWN.pastKeeps),
      SHORT_LINE_LENGTH,
      "an earlier run's ",
    ),
    list(
      "Not kept in earlier runs:",
      before.filter((row) => !isKept(row)).slice(-SHOWN.pastOthers),
      SHORT_LINE_LENGTH,
      "an earlier run's ",
    ),
    list(
      "What has worked:",
      segments.flatMap(({ keeps }) => keeps.slice(-SHOWN.keeps)).filter(isStillKept).slice(
        -SHOWN.keeps,
      ),
    ),
    list(
      "Failed earlier:",
      alikeFailures(earlier.filter((row) => !isKept(row) && !isUnproven(row))),
    ),
    list(
      "Too small to tell from noise. These may be real, so take them further or combine them:",
      unproven,
    ),
    // It cannot look these up, and cannot take one further from a line about it.
    ...toolless ? unproven.map((row) => diffBlock(row, unproven.length)) : [],
    list("Most recent, oldest first:", recent, LINE_LENGTH),
  ].filter(Boolean);
  const notes = lessonsText([...past.lessons.slice(-LOOK_BACK), ...lessons.slice(-LOOK_BACK)]);
  const where = diffs.size > 0 ? `, and ${DIFFS_FILE} the diffs of these` : "";
  const text = [
    notes && `## Notes from earlier turns\n\n${notes}`,
    ...ideas.length > 0
      ? [
        "## What has been tried",
        ...ideas,
        (toolless ? "" : `RESULTS.md has every attempt${where}. `) +
        "Do not repeat one that failed: the same files are not measured twice.",
      ]
      : [],
    lastFailure(tried),
  ].filter(Boolean).join("\n\n");
  const lent = toolless ? [] : [...diffs].map(([title, diff]) => `# ${title}\n${diff}\n`);
  return { text, diffs: lent.join("") };
}

/** It looked better, by less than the noise. */
function isUnproven(row: ResultRow): boolean {
  return !isKept(row) && !row.unfit && (row.effect ?? 0) > 0;
}

/** The newest that fit. */
function lessonsText(lessons: string[]): string {
  let room = LESSONS_LENGTH;
  return [...new Set(lessons)].reverse().filter(({ length }) => (room -= length + 2) >= 0).reverse()
    .join("\n\n");
}

/** The wide round's other winners, whose ideas may add to the one that was kept. */
export function describeRunnersUp({ rows, settings }: LoopState): string {
  const shown = rows.slice(0, 4 * settings!.wide + 1)
    .filter((row) => row.decision === "wide-keep" && !isKept(row)).slice(0, RUNNERS_UP);
  if (shown.length === 0) return "";
  return [
    "## Runners-up of the wide round",
    "These also beat the baseline, but are not applied. Each diff is against the baseline.",
    ...shown.map((row) =>
      `${memoryLine(rowLabel(row), row, LINE_LENGTH)}\n\n${diffBlock(row, shown.length)}`
    ),
  ].join("\n\n");
}

function diffBlock({ diff }: ResultRow, among: number): string {
  return fenced(clip(diff, Math.floor(SHOWN_DIFFS_LENGTH / among)), "diff");
}

/** What the last iteration's failure printed, since a line cannot hold a failing test. */
function lastFailure(tried: ResultRow[]): string | undefined {
  const iter = tried.at(-1)?.iter;
  const { output } =
    tried.findLast((row) => row.iter === iter && row.score === null && row.output) ?? {};
  return output && `The failure in iteration ${iter} ended with:\n\n${outputBlock(output)}`;
}

export function outputBlock(output: string): string {
  return fenced(output.slice(-OUTPUT_LENGTH).toWellFormed(), "text");
}

/** Every turn looks at the same few hundred rows again. */
const failureKinds = new WeakMap<ResultRow, string>();

function failureKind(row: ResultRow): string {
  return `${row.paths} ${explain(row).replace(/[\d.+-]+/g, "#")}`;
}

/** Each kind of failure, the most repeated first. */
function alikeFailures(rows: ResultRow[]): ResultRow[][] {
  const kinds = Map.groupBy(rows, (row) => failureKinds.getOrInsertComputed(row, failureKind));
  return [...kinds.values()].reverse().sort((a, b) => b.length - a.length).slice(0, SHOWN.failures);
}

/** The reason comes before the candidate's own words, and each has half the room. */
function memoryLine(name: string, row: ResultRow, length: number): string {
  const { decision, note, reason, paths = [], score } = row;
  const why = reason && !note.includes(reason) ? `${clip(reason, length / 2)}; ` : "";
  const where = paths.length > 0 ? ` [${paths.slice(0, 3).join(", ")}]` : "";
  const text = `- ${name}, ${decision}${
    score === null ? "" : ` at ${figure(score)}`
  }: ${why}${note}${where}`;
  return clip(text.replace(/\s+/g, " "), length);
}
