// A run as its views need it. This is what `flow --out FILE.json` writes: add fields, never change them.

import type { Json } from "../../../dsl/json.ts";
import type { Direction } from "../../../dsl/plan/types.ts";
import type { AgentEvent } from "../../journal/agent_events.ts";
import type {
  AdmittedTask,
  Lane,
  PlanId,
  Settlement,
  Status,
  StepRef,
} from "../../journal/events.ts";
import type { LoopRow } from "../../journal/loop_events.ts";
import type { Standing } from "../../journal/standing.ts";

export type StepStatus = Status | "pending" | "running" | "retrying" | "waiting" | "interrupted";

/** What is known of a step besides the journal's fold. */
export interface StepEvidence {
  diff?: string;
  log?: string;
  transcript?: AgentEvent[];
}

type Reported = "output" | "files" | "links" | "agent" | "warning" | "cost_unknown" | "reused_from";

/** A task, one instance of it, or one round of it. Times are milliseconds since the epoch. */
export interface FlowStep extends PlanId, StepRef, StepEvidence, Pick<Settlement, Reported> {
  /** Unique in the run, and safe in a URL. */
  id: string;
  name: string;
  status: StepStatus;
  note: string;
  attempts: number;
  cost_usd: number;
  started_at?: number;
  ended_at?: number;
  /** What a running step is doing. */
  activity?: string;
}

/** What it takes to draw a task, whether or not it has run. */
export type TaskShape = Pick<
  AdmittedTask,
  | "name"
  | "kind"
  | "depends_on"
  | "when"
  | "over"
  | "revise"
  | "loop"
  | "again"
  | "required"
  | "stage"
>;

export interface FlowTask extends FlowStep, TaskShape {
  /** Its instances or rounds. */
  steps: FlowStep[];
  /** How many instances a fan-out has, once that is known. */
  instances?: number;
}

/** One execution of a graph: a playbook has one, a loop one for each candidate. */
export interface FlowGraph extends PlanId {
  tasks: FlowTask[];
}

type Measured =
  | "score"
  | "effect"
  | "interval"
  | "commit"
  | "cost_usd"
  | "secs"
  | "candidate_md"
  | "metrics"
  | "output";

/** A baseline, a candidate or an epilogue task, and what was decided about it. */
export interface FlowResult extends Pick<LoopRow, "iter" | "candidate" | "decision" | Measured> {
  id: string;
  /** The iteration: `3`, `3.2` for one of several candidates, or `wide 2`. */
  label: string;
  role: "baseline" | "kept" | "discarded" | "failed" | "epilogue";
  note: string;
  /** Scores compare only within a segment. */
  segment: number;
  diff: string;
  diffstat: string;
  /** The `id` of the result that it began from, and of one that it was combined with. */
  parent?: string;
  mate?: string;
  steering?: string[];
  /** How closely a noisy judge gives its score. */
  margin?: number;
  /** The index in `graphs` of the tasks behind it. */
  graph?: number;
}

export interface FlowResearch {
  goal: string;
  objective: string;
  direction?: Direction;
  iterations: number;
  max_iterations?: number;
  standing?: Standing;
  results: FlowResult[];
  /** With several objectives: their names, and the results on the Pareto front with their values. */
  front?: { objectives: string[]; points: { result: string; values: number[] }[] };
  pull_requests: string[];
}

export interface Flow {
  version: 1;
  run_id: string;
  lane: Lane;
  /** The name of the pack's folder. */
  pack: string;
  /** As the run ended; before that `running`, or `unfinished` if nothing is known to be running it. */
  outcome: string;
  reason: string;
  /** A playbook's verdict. */
  valid?: boolean;
  started_at?: number;
  updated_at: number;
  elapsed_secs: number;
  max_secs?: number;
  spent_usd: number;
  cost_unknown: boolean;
  max_cost?: number;
  params: Record<string, Json>;
  notes: string[];
  workspace?: string;
  commit?: string;
  graphs: FlowGraph[];
  research?: FlowResearch;
}
