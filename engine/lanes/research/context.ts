// What the parts of a running loop share.

import type { PlanState } from "../../journal/plan_state.ts";
import type { Past } from "./agent/past.ts";
import type { PlanId, StepId } from "../../journal/events.ts";
import type { LoopOutcome, LoopRow, Phase } from "../../journal/loop_events.ts";
import { runDeadline } from "../../journal/clock.ts";
import { type LoopState, openingMove, type OpenIteration } from "../../journal/loop_state.ts";
import type { RunOptions as ShellOptions } from "../../base/process/mod.ts";
import type { Publisher } from "../publish/mod.ts";
import type { Run } from "../../runtime/run/mod.ts";
import { prepareLogFile } from "../../runtime/tasks/mod.ts";
import type { Diff } from "../../host/workspace/mod.ts";
import type { BenchCall } from "../../host/judge/bench.ts";
import type { Rig } from "../../host/judge/calibrate.ts";
import { ruleFor } from "../../host/judge/pairs.ts";
import type { NoiseRule } from "../../journal/noise_types.ts";
import type { Brief } from "./agent/prompt.ts";
import type { ResultsFile } from "./agent/results_file.ts";
import type { Graphs } from "./graphs.ts";
import type { ResearchOptions } from "./settings.ts";
import type { World } from "./world.ts";

export interface Loop {
  run: Run;
  /** The journal's fold, which changes in place as events are appended. */
  state: LoopState;
  options: ResearchOptions;
  graphs: Graphs;
  brief: Brief;
  world: World;
  rig: Rig;
  /** This process has made sure of the judge, and warmed its trees. */
  judgeIsReady?: boolean;
  /** How many rows there were when the kept tree was last found to work. */
  soundAt?: number;
  results: ResultsFile;
  /** Absent when the run publishes nothing. */
  publisher?: Publisher;
  /** The tree that an earlier run kept, until round 0 has judged it. */
  carried?: string;
  /** The iteration that was open when the run was resumed. */
  reopened?: OpenIteration;
  /** How many rows there were when this process took the run up. */
  rowsAtStart: number;
  /** What earlier runs in this state folder tried and learnt. */
  past: Past;
  /** Recent diffs, by their two trees. */
  diffs: Map<string, Promise<Diff>>;
  /** Aborts on an interrupt, and on an operator's `abort`. */
  signal: AbortSignal;
}

export interface Ending {
  outcome: LoopOutcome;
  reason: string;
}

export const OUT_OF_TIME: Ending = { outcome: "budget", reason: "the time ceiling was reached" };
export const OUT_OF_MONEY: Ending = { outcome: "budget", reason: "the cost ceiling was reached" };

export function enterPhase({ run, state }: Loop, phase: Phase, iter = state.iterations): void {
  run.journal.append({ kind: "phase", phase, iter });
}

/** When the time ceiling falls, in epoch milliseconds. */
export function loopDeadline({ run: { journal } }: Loop): number | undefined {
  return runDeadline(journal.state, journal.now());
}

/** A candidate's files so far. Nothing while they are still the best's. */
export function changedTree({ state }: Loop, plan: PlanState): string | undefined {
  return plan.tree ?? openingMove(state, plan.admitted)?.tree;
}

/** Whether the next turn replaces the workspace's files before anything else reads them. */
export function movesBringFiles({ state, rig }: Loop): boolean {
  return state.settings!.strategy === "adaptive" && rig.stage.place !== "workspace";
}

/** Whether no program runs in the workspace: the engine writes each edit, and measures elsewhere. */
export function isEnginesAlone({ run, rig, graphs }: Loop): boolean {
  return run.agent.toolless && rig.stage.place !== "workspace" &&
    graphs.iteration.order.every(({ kind }) => kind === "engine");
}

/** The files that a candidate began from. */
export function parentTree({ state, run }: Loop, id: PlanId): string | Promise<string> {
  return openingMove(state, id)?.tree ?? run.workspace.treeOf();
}

/** From the candidate's parent to `tree`. */
export async function diffFromParent(loop: Loop, id: PlanId, tree: string): Promise<Diff> {
  const { diffs, run: { workspace } } = loop;
  const from = await parentTree(loop, id);
  if (!diffs.has(from + tree)) diffs.set(from + tree, workspace.diff(from, tree));
  return diffs.get(from + tree)!;
}

export function newRow(
  row: Pick<LoopRow, "iter" | "decision" | "note"> & Partial<LoopRow>,
): LoopRow {
  return { detail: "", diff: "", diffstat: "", score: null, total: null, ...row };
}

/** Sends a command's output to the step's log, and to whoever listens. */
export function outputTo({ run }: Loop, id: StepId): Pick<ShellOptions, "logFile" | "onLine"> {
  return {
    logFile: prepareLogFile(run, id),
    onLine: run.onLines && ((line) => run.onLines!(line, id)),
  };
}

/** For measuring in the latest segment, on behalf of a step. */
export function benchCall(loop: Loop, id: StepId, deadline?: number): BenchCall {
  return {
    ...outputTo(loop, id),
    segment: loop.state.segments.at(-1),
    deadline,
    signal: loop.signal,
  };
}

export function noiseRule({ run, state }: Loop): NoiseRule {
  return ruleFor(run.manifest.judge!, state.start!.direction!);
}

/** The id of a step that belongs to no graph, such as the baseline. */
export function ownStep({ state }: Loop, name: string): StepId {
  return { iter: state.iterations, candidate: 0, node: name, task: name };
}
