// What earlier runs in a state folder have to tell this one.

import type { LoopState, ResultRow } from "../../../journal/loop_state.ts";
import { readRun } from "../../../journal/mod.ts";
import { archivedRuns } from "../../../runtime/run/mod.ts";

const EARLIER_RUNS = 3;
const EARLIER_ROWS = 50;

export interface Past {
  /** The latest rows of runs with this goal or judge, and all that those kept. */
  rows: ResultRow[];
  /** Oldest first. What a turn learnt about the code holds under any goal. */
  lessons: string[];
}

export function readPast(stateDir: string, goal: string, judge?: string): Past {
  const runs = archivedRuns(stateDir).reverse().values().map((dir) => readRun(dir).loop)
    .filter(({ rows }) => rows.length > 1).take(EARLIER_RUNS).toArray().reverse();
  const isAlike = ({ settings, segments }: LoopState) =>
    settings?.goal === goal || judge !== undefined && segments.at(-1)?.calibration?.judge === judge;
  const rows = runs.filter(isAlike).flatMap(({ rows }) => rows).filter(({ phase }) =>
    phase !== "infra"
  );
  const old = rows.slice(0, -EARLIER_ROWS).filter(({ decision }) => decision === "keep");
  return {
    rows: [...old.slice(-EARLIER_ROWS), ...rows.slice(-EARLIER_ROWS)],
    lessons: runs.flatMap(({ rows }) => rows.flatMap(({ lessons }) => lessons ?? [])),
  };
}
