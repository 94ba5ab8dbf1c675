// A search in plain lines, for the summary and the live view. Pure.

import { clip, dollars, figure } from "../base/text/format.ts";
import { activeObjectives, objectiveValue, paretoFront } from "../journal/archive.ts";
import {
  isBaseline,
  isCandidate,
  type LoopState,
  type ResultRow,
  rowLabel,
} from "../journal/loop_state.ts";
import { metricText } from "../journal/metric_text.ts";

const FRONT_LINES = 12;

function candidateLabel({ settings }: LoopState, row: ResultRow): string {
  return isBaseline(row) ? "baseline" : rowLabel(row, settings?.parallel);
}

/** One line for each candidate on the front. None unless it offers a choice. */
export function frontLines(loop: LoopState, most = FRONT_LINES): string[] {
  const [front, objectives] = [paretoFront(loop), activeObjectives(loop)];
  if (front.length < 2) return [];
  // Evenly along it, with both ends.
  const shown = front.length <= most
    ? front
    : Array.from({ length: most }, (_, at) =>
      front[Math.round(at * (front.length - 1) / (most - 1))]);
  return shown.map((row) => {
    const values = objectives.map((it) =>
      `${it.label} ${
        metricText({
          ...row.metrics?.[it.names[0]] ?? { unit: "" },
          value: objectiveValue(row, it),
        })
      }`
    );
    const note = row === loop.best ? "the best" : clip(row.note, 80);
    return `  ${candidateLabel(loop, row).padEnd(8)} ${
      [`${loop.start!.gate} ${figure(row.score)}`, ...values].join(", ")
    }: ${note}`;
  });
}

/** The latest `count` candidates under their parents. Empty while they all come from the best. */
export function treeLines(loop: LoopState, count: number): { row: ResultRow; text: string }[] {
  const { rows } = loop;
  const recent = rows.slice(-count).filter((row) => isCandidate(row) && row.parent !== undefined);
  if (recent.every(({ move = "climb" }) => move === "climb")) return [];
  const children = Map.groupBy(recent, ({ parent }) => parent!);
  const draw = (
    row: ResultRow,
    lead: string,
    indent: string,
  ): { row: ResultRow; text: string }[] => [
    {
      row,
      text: `${lead}${candidateLabel(loop, row)}  ${figure(row.score)}${
        row === loop.best ? "  best" : ""
      }`,
    },
    ...(children.get(row.index) ?? []).flatMap((child, at, { length }) =>
      at + 1 < length
        ? draw(child, `${indent}├ `, `${indent}│ `)
        : draw(child, `${indent}└ `, `${indent}  `)
    ),
  ];
  return [...children.keys()].map((index) => rows[index]).filter((row) => !recent.includes(row))
    .flatMap((root) => draw(root, "", ""));
}

/** `$0.40: 91 → $1.20: 84`, for the latest keeps. */
export function spendText({ rows }: LoopState, count: number): string | undefined {
  let spent = 0;
  const steps = rows.flatMap((row) => {
    spent += row.cost_usd ?? 0;
    return row.commit && !isBaseline(row) && spent > 0
      ? `${dollars(spent)}: ${figure(row.score)}`
      : [];
  });
  return steps.length > 0 ? steps.slice(-count).join(" → ") : undefined;
}
