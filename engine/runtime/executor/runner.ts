// The seam between deciding what runs and running it. Rehearsal and the research loop are runners.

import type { Json, JsonObject } from "../../../dsl/json.ts";
import type { Task } from "../../../dsl/plan/mod.ts";
import type { AgentEvent } from "../../journal/agent_events.ts";
import type { Edits, Settlement, StepId } from "../../journal/events.ts";
import type { PlanState } from "../../journal/plan_state.ts";
import type { ProducedFiles } from "./inputs.ts";

/** One attempt at one step. */
export interface Job {
  task: Task;
  id: StepId;
  attempt: number;
  inputs: JsonObject;
  files: ProducedFiles[];
  /** What a person answered, if an earlier attempt waited for that. */
  answer?: Json;
  /** What people have told the run, for this turn. */
  steering?: string[];
  /** What earlier rounds made of the private tree that it is to go on in. */
  edits?: Edits;
  /** The rows so far. */
  plan: PlanState;
  /** The earlier of the task's own timeout and the run's time ceiling, in epoch milliseconds. */
  deadline?: number;
  /** Dollars left under the cost ceiling, now. */
  budgetLeft(): number | undefined;
  /** Whether the run is now over its ceiling, whichever turn took it there. If so, `signal` follows. */
  stopIfOverBudget(): boolean;
  /** Journals spend as it becomes known. */
  spend(usd: number): void;
  record(event: AgentEvent): void;
  /** Aborts when the run is interrupted, or with `OVER_BUDGET` when this turn passes the ceiling. */
  signal: AbortSignal;
}

export const OVER_BUDGET = "over budget";

export interface Outcome extends Settlement {
  /** Its deadline ended it. */
  timedOut?: boolean;
  /** The job's signal ended it before it had a result. */
  aborted?: boolean;
  /** It has no result until someone answers its `note`. The rest of the plan goes on without it. */
  waits?: boolean | "elsewhere";
  /** In place of what this attempt and the earlier ones journalled. */
  cost_usd?: number;
  /** For `transport`: trying again is pointless. */
  final?: boolean;
  /** For `transport`: the least time to wait before trying again. */
  retryAfterMs?: number;
  /** For `transport`: when a quota resets, in epoch milliseconds. A step waits for that once. */
  retryAt?: number;
}

export interface Runner {
  attempt(job: Job): Promise<Outcome>;
  /** Moves the workspace back to `commit`, or the run's base, and keeps the draft under a ref. */
  rollBack?(reviewer: string, commit?: string): Promise<{ commit: string; draft: string }>;
  /** Commits edits to the workspace. Those not `accepted`, or in conflict, go under a ref. */
  merge?(step: string, edits: Edits, accepted: boolean): Promise<Partial<Settlement>>;
}
