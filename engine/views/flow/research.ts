// A loop's rows as results, each tied to the graph that produced it.

import { pick } from "../../../dsl/json.ts";
import { activeObjectives, objectiveValue, paretoFront } from "../../journal/archive.ts";
import { EPILOGUE_CANDIDATE } from "../../journal/loop_events.ts";
import {
  explain,
  isBaseline,
  isStillKept,
  type LoopState,
  type ResultRow,
  rowLabel,
  scoreMargin,
} from "../../journal/loop_state.ts";
import { loopStanding } from "../../journal/standing.ts";
import type { FlowGraph, FlowResearch, FlowResult } from "./types.ts";

export function buildResearch(loop: LoopState, graphs: FlowGraph[]): FlowResearch {
  const { settings, start, rows } = loop;
  const unclaimed = new Map(graphs.map(({ iter, candidate }, at) => [`${iter}/${candidate}`, at]));
  // A candidate whose turn died has several rows. Its graph belongs to the last.
  const results = rows.map((row, index) => buildResult(row, index, settings?.parallel ?? 1));
  const margin = scoreMargin(loop);
  for (const result of results.toReversed()) {
    if (margin) result.margin = margin;
    const candidate = result.role === "epilogue" ? EPILOGUE_CANDIDATE : result.candidate;
    const key = `${result.iter}/${candidate}`;
    result.graph = unclaimed.get(key);
    unclaimed.delete(key);
  }
  return {
    goal: settings?.goal ?? start?.goal ?? "",
    objective: start?.gate ?? "score",
    direction: start?.direction,
    iterations: loop.iterations,
    max_iterations: settings?.iterations,
    standing: start && loopStanding(loop),
    results,
    front: buildFront(loop),
    pull_requests: loop.prLinks.map(({ url }) => url),
  };
}

function buildFront(loop: LoopState): FlowResearch["front"] {
  const objectives = activeObjectives(loop);
  if (objectives.length === 0) return;
  const points = paretoFront(loop).map((row) => ({
    result: resultId(row.index),
    values: objectives.map((objective) => objectiveValue(row, objective)),
  }));
  return { objectives: objectives.map(({ label }) => label), points };
}

function resultId(index: number): string {
  return `result-${index}`;
}

export function resultRole(row: ResultRow): FlowResult["role"] {
  if (isBaseline(row)) return "baseline";
  if (row.phase === "epilogue") return "epilogue";
  if (isStillKept(row)) return "kept";
  return row.score === null ? "failed" : "discarded";
}

function buildResult(row: ResultRow, index: number, parallel: number): FlowResult {
  return {
    id: resultId(index),
    parent: row.parent === undefined ? undefined : resultId(row.parent),
    mate: row.mate === undefined ? undefined : resultId(row.mate),
    label: row.phase === "epilogue" ? row.task ?? "epilogue" : rowLabel(row, parallel),
    role: resultRole(row),
    note: explain(row) + (row.lost ? "; its commit was lost in a power failure" : ""),
    ...pick(row, ["iter", "candidate", "decision", "score", "effect", "interval", "segment"]),
    ...pick(row, ["commit", "cost_usd", "secs", "diff", "diffstat", "candidate_md"]),
    ...pick(row, ["metrics", "output", "steering"]),
  };
}
