// What can be chosen on a research run's page, and what the address calls each.

import type { PlanId } from "../../../engine/journal/events.ts";
import type { Flow, FlowGraph, FlowResult } from "../../../engine/views/flow/types.ts";

/** One that is still being tried has no result. A baseline has no graph. */
export interface Candidate {
  /** The same before and after it is decided. */
  name: string;
  result?: FlowResult;
  graph?: FlowGraph;
}

export function planName({ iter, candidate }: PlanId): string {
  return `${iter}.${candidate}`;
}

export function candidateName(result: FlowResult, graphs: FlowGraph[]): string {
  return result.graph === undefined ? result.id : planName(graphs[result.graph]);
}

/** Newest first. */
export function listCandidates({ research, graphs }: Flow): Candidate[] {
  const results = research?.results ?? [];
  const decided = new Set(results.map(({ graph }) => graph));
  return [
    ...results.map((result) => ({
      name: candidateName(result, graphs),
      result,
      graph: result.graph === undefined ? undefined : graphs[result.graph],
    })),
    ...graphs.filter((_, at) => !decided.has(at)).map((graph) => ({
      name: planName(graph),
      graph,
    })),
  ].reverse();
}
