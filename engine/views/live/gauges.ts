// Spend and time against their ceilings, and the trend of the score.

import { formatDuration } from "../../../dsl/duration.ts";
import type { LoopState } from "../../journal/loop_state.ts";
import type { RunState } from "../../journal/state.ts";
import { loopStanding } from "../../journal/standing.ts";
import { dollars, figure, formatElapsed } from "../../base/text/format.ts";
import { fitScale } from "../components/scale.ts";
import { elapsedSecs } from "../../journal/clock.ts";
import { resultRole } from "../flow/research.ts";
import { ROLES } from "../flow/wording.ts";
import { frontLines, spendText, treeLines } from "../search_text.ts";
import type { Line, Span } from "./line.ts";

const LEVELS = "▁▂▃▄▅▆▇█";
const TREE_ROWS = 5;
const NEARLY_SPENT = 0.85;

export function ceilingsLine(state: RunState, now: number, columns: number): Line {
  const { spent, costUnknown, maxCost, maxSecs } = state;
  const secs = elapsedSecs(state, now);
  const width = columns >= 76 ? 10 : 0;
  return [
    ["spent ", "plain"],
    dollars(spent, costUnknown),
    ...maxCost ? [` of ${dollars(maxCost)} `, ...bar(spent / maxCost, width)] : [],
    ["   time ", "plain"],
    formatElapsed(secs),
    ...maxSecs ? [` of ${formatDuration(maxSecs)} `, ...bar(secs / maxSecs, width)] : [],
  ];
}

/** Absent until there is a score. */
export function trendLine(loop: LoopState, columns: number): Line | undefined {
  const standing = loop.start && loopStanding(loop);
  if (!standing || standing.best === null) return;
  const label = `${loop.start!.gate} `;
  const scores = standing.keeps > 0
    ? `${figure(standing.baseline)} → ${figure(standing.best)}`
    : figure(standing.best);
  const kept = `, ${standing.keeps} kept  `;
  const room = Math.max(8, Math.min(48, columns - label.length - scores.length - kept.length));
  const rows = loop.rows.slice(-room)
    .filter(({ segment, phase }) => segment === loop.segments.length - 1 && phase !== "epilogue");
  const scale = fitScale(rows.flatMap(({ score }) => score ?? []));
  const trend = rows.map((row): Span => [
    row.score === null ? "×" : LEVELS[Math.round(scale.share(row.score) * (LEVELS.length - 1))],
    ROLES[resultRole(row)].tone,
  ]);
  return [[label, "plain"], [scores, "strong"], kept, ...trend];
}

/** The latest of the tree of candidates, the front and what the keeps cost, in at most `room` lines. */
export function searchLines(loop: LoopState, room: number): Line[] {
  const spend = spendText(loop, 4);
  const lines: Line[] = [
    ...spend ? [[["best by spend ", "plain"], spend]] as Line[] : [],
    ...frontLines(loop, 3).map((text): Line => [["front", "plain"], text]),
  ];
  const tree = treeLines(loop, TREE_ROWS).map((
    { row, text },
  ): Line => [[text, ROLES[resultRole(row)].tone]]);
  return [...tree.length + lines.length <= room ? tree : [], ...lines].slice(0, Math.max(0, room));
}

function bar(share: number, width: number): Line {
  const full = Math.round(Math.max(0, Math.min(1, share)) * width);
  return [["━".repeat(full), share >= NEARLY_SPENT ? "warn" : "live"], [
    "─".repeat(width - full),
    "idle",
  ]];
}
