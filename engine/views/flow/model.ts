import { EPILOGUE_CANDIDATE } from "../../journal/loop_events.ts";
import { elapsedSecs } from "../../journal/clock.ts";
import type { RunState } from "../../journal/state.ts";
import { buildGraph, type GraphOptions } from "./graph.ts";
import { buildResearch } from "./research.ts";
import type { Flow, FlowGraph } from "./types.ts";
import { summarize } from "../../journal/summary.ts";

export interface FlowOptions extends GraphOptions {
  /** The present, for a live run. */
  now?: number;
}

export function buildFlow(state: RunState, options: FlowOptions = {}): Flow {
  const { start, loop } = state;
  const summary = summarize(state);
  const live = options.live && !summary.ended;
  const now = live ? Math.max(options.now ?? 0, state.updatedAt) : state.updatedAt;
  const graphs = [...state.plans.values()].map((plan) => buildGraph(plan, { ...options, live }));
  const isLoop = Boolean(loop.settings) || loop.rows.length > 0;
  return {
    version: 1,
    run_id: summary.runId ?? "",
    lane: summary.lane ?? (isLoop ? "scored" : "playbook"),
    pack: start?.manifest?.split("/").at(-2) ?? "",
    outcome: summary.outcome ?? (live ? "running" : "unfinished"),
    reason: summary.reason ?? "",
    valid: summary.valid,
    started_at: start?.ts,
    updated_at: now,
    elapsed_secs: elapsedSecs(state, now),
    max_secs: state.maxSecs,
    spent_usd: summary.spentUsd,
    cost_unknown: summary.costUnknown,
    max_cost: summary.maxCost,
    params: start?.params ?? {},
    notes: state.notes,
    workspace: summary.workspace,
    commit: summary.commit,
    graphs,
    research: isLoop ? buildResearch(loop, graphs) : undefined,
  };
}

/** A playbook's graph, or that of a loop's latest candidate. */
export function mainGraph({ graphs }: Flow): FlowGraph | undefined {
  return graphs.findLast(({ candidate }) => candidate !== EPILOGUE_CANDIDATE);
}
