import type { Json } from "../../dsl/json.ts";
import type { Progress } from "../../engine/journal/summary.ts";
import type { Lane, Status } from "../../engine/journal/events.ts";
import type { PrLink } from "../../engine/journal/loop_events.ts";
import type { Standing } from "../../engine/journal/standing.ts";
import type { Principal } from "../base/auth_types.ts";

export const RUN_STATUSES = [
  "queued",
  "running",
  "waiting",
  "finished",
  "failed",
  "cancelled",
] as const;
export type RunStatus = typeof RUN_STATUSES[number];

export type TaskStatus = Status | "running" | "waiting" | "pending";

/** A launch, and the run that it becomes. */
export interface Run {
  id: string;
  /** `playbook:<playbook>:<id>`. */
  key: string;
  playbook: string | null;
  pack_digest: string;
  lane: Lane;
  owner: Principal;
  launched_by: Principal;
  /** `manual`, `schedule`, `deferred`, `webhook`, `call` or `issue`. */
  origin: string;
  /** Its schedule or webhook. */
  schedule_id: string | null;
  params: Record<string, string>;
  max_cost: number;
  max_secs: number;
  options: {
    iterations?: number;
    parallel?: number;
    patience?: number;
    from?: string[];
    provider?: string;
    model?: string;
    /** Of an issue's run: the issue's key, its repository, and where its pull request goes. */
    issue?: string;
    repo?: string;
    prRepo?: string;
  };
  rerun_of: string | null;
  /** The run that called it, and how many calls led to it. */
  called_by: string | null;
  call_depth: number;
  target: string;
  status: RunStatus;
  /** What it waits for, or why it ended. */
  reason: string | null;
  /** The journal's own word for the ending, such as `finished`, `solved` or `budget`. */
  outcome: string | null;
  cost_usd: number;
  /** Some of the cost was not priced or not reported, so `cost_usd` is a lower bound. */
  cost_unknown: boolean;
  best_score: number | null;
  progress: Progress | null;
  created_at: string;
  started_at: string | null;
  /** The time of the journal's last event when it last began to wait, in milliseconds. */
  waited_since: number | null;
  /** When it last started after a wait. */
  woken_at: string | null;
  /** When someone asked to cancel it. */
  cancelled_at: string | null;
  ended_at: string | null;
  evidence_expired: boolean;
}

/** What stays of a run after its evidence has expired. */
export interface RunSummary {
  tasks: {
    task: string;
    status: TaskStatus;
    note: string;
    cost_usd: number;
    cost_unknown?: true;
    secs: number;
    reused_from?: string;
  }[];
  /** The output of a playbook's result task, if it is under 64 KiB. */
  result?: Json;
  standing?: Standing;
  pr_links: PrLink[];
}

export type RunDetail = Run & RunSummary;

/** A change of state, in the activity feed. */
export interface Activity {
  id: number;
  ts: string;
  key: string;
  run_id: string | null;
  owner: Principal;
  from: string | null;
  to: string;
  reason: string | null;
  actor: string;
}

export function hasEnded({ status }: { status: RunStatus }): boolean {
  return !["queued", "running", "waiting"].includes(status);
}
