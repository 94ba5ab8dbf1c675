// What earlier runs in a state folder have to tell this one.

import type { ResultRow } from "../../../journal/loop_state.ts";
import { readRun } from "../../../journal/mod.ts";
import { archivedRuns } from "../../../runtime/run/mod.ts";

const EARLIER_RUNS = 3;
const EARLIER_ROWS = 50;

export interface Past {
  /** The latest rows of runs with this goal, and all that those kept. */
  rows: ResultRow[];
  /** Oldest first. What a turn learnt about the code holds under any goal. */
  lessons: string[];
}

export function readPast(stateDir: string, goal: string): Past {
  const runs = archivedRuns(stateDir).reverse().values().map((dir) => readRun(dir).loop)
    .filter(({ rows }) => rows.length > 1).take(EARLIER_RUNS).toArray().reverse();
  const rows = runs.flatMap(({ settings, rows }) => settings?.goal === goal ? rows : [])
    .filter(({ phase }) => phase !== "infra");
  const old = rows.slice(0, -EARLIER_ROWS).filter(({ decision }) => decision === "keep");
  return {
    rows: [...old.slice(-EARLIER_ROWS), ...rows.slice(-EARLIER_ROWS)],
    lessons: runs.flatMap(({ rows }) => rows.flatMap(({ lessons }) => lessons ?? [])),
  };
}
