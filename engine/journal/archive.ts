// Questions about the candidates that a series has measured. Pure, and runs in a browser too.

import { gainOver } from "./keep_rule.ts";
import type { Move } from "./loop_events.ts";
import { type LoopState, type ResultRow, rowLabel } from "./loop_state.ts";
import { type Direction, type Metrics, metricsNamed } from "./metrics.ts";

/** A metric that counts besides the score. If its name picks several, it is their sum. */
export interface Objective {
  label: string;
  names: string[];
  /** Absent if neither the unit nor the user says. */
  direction?: Direction;
}

/** `text` is a metric's name, after `min:` or `max:` where its unit does not say. */
export function objectiveIn(metrics: Metrics, text: string): Objective {
  const [, said, label] = /^(?:(min|max):)?([^]*)$/.exec(text)!;
  const names = metricsNamed(metrics, label);
  const direction = said ? said === "min" ? "lower" : "higher" : metrics[names[0]]?.better;
  return { label, names, direction };
}

export function activeObjectives({ settings, segments }: LoopState): Objective[] {
  const metrics = segments.at(-1)?.baseline.metrics ?? {};
  return (settings?.objectives ?? []).map((text) => objectiveIn(metrics, text))
    .filter(({ names, direction }) => names.length > 0 && direction);
}

/** NaN if the row lacks it. */
export function objectiveValue(
  { metrics }: Pick<ResultRow, "metrics">,
  { names }: Objective,
): number {
  return names.reduce((sum, name) => sum + (metrics?.[name]?.value ?? NaN), 0);
}

/**
 * The best, and the candidates that no other matches on the score and on every objective. Only the
 * noise rule names a best, so no lucky reading counts as a score above that one's.
 */
export function paretoFront(loop: LoopState): ResultRow[] {
  const objectives = activeObjectives(loop);
  const { best, start } = loop;
  if (objectives.length === 0 || !best || best.score === null) return [];
  const pointOf = (row: ResultRow) => ({
    row,
    gains: [
      Math.min(0, gainOver(start!.direction!, row.score!, best.score!)),
      ...objectives.map((it) => gainOver(it.direction!, objectiveValue(row, it), 0)),
    ],
  });
  const covers = (a: number[], b: number[]) => a.every((gain, index) => gain >= b[index]);
  let front = [pointOf(best)];
  for (const row of loop.segments.at(-1)!.archive) {
    const point = pointOf(row);
    if (row.unfit || point.gains.some(Number.isNaN)) continue;
    if (front.some(({ gains }) => covers(gains, point.gains))) continue;
    front = [...front.filter((it) => it.row === best || !covers(point.gains, it.gains)), point];
  }
  return front.sort((a, b) => b.gains[0] - a.gains[0]).map(({ row }) => row);
}

/** `row` and all that it descends from, newest first. */
export function* ancestry(rows: ResultRow[], row?: ResultRow): Generator<ResultRow> {
  for (; row; row = rows[row.parent ?? -1]) yield row;
}

export function moveText({ move, parent, mate }: Move, { rows, settings }: LoopState): string {
  const label = (index: number) => {
    const row = rows[index];
    return row.parent === undefined ? "the baseline" : rowLabel(row, settings?.parallel);
  };
  if (move === "combine") return `combining ${label(parent)} with ${label(mate!)}`;
  const doing = {
    climb: "climbing",
    step: "stepping on",
    diverge: "a new approach",
    trade: "a trade",
  };
  return `${doing[move]} from ${label(parent)}`;
}
