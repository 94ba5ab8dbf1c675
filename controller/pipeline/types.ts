// The issue pipeline's replies.

import type { ScopeReport, Verdict } from "../../engine/lanes/scope/types.ts";
import type { Principal } from "../base/auth_types.ts";
import type { Activity, Run } from "../runs/types.ts";

export const ISSUE_STATUSES = [
  "new",
  "scoped",
  "awaiting-approval",
  "running",
  "pr-open",
  "parked",
  "done",
] as const;
export const ISSUE_KINDS = ["github", "scenario"] as const;
const TURN_KINDS = ["text-rank", "grounded-rank", "scope"] as const;
export const TURN_STATUSES = ["running", "succeeded", "failed", "cancelled"] as const;

export type IssueStatus = typeof ISSUE_STATUSES[number];
export type TurnKind = typeof TURN_KINDS[number];

/** A GitHub issue, or a goal that someone typed in. Its text, and `rationale`, are untrusted. */
export interface Issue {
  /** `owner/repo#N` in lower case, or `scenario:<uuid>`. */
  key: string;
  kind: typeof ISSUE_KINDS[number];
  owner: Principal;
  repo: string;
  git_ref: string | null;
  /** Its page on GitHub. */
  url: string | null;
  title: string;
  labels: string[];
  /** Of the title, labels and body. */
  text_hash: string;
  closed_upstream: boolean;
  /** The highest goes first. */
  priority: number;
  tier: Verdict["tier"] | null;
  rationale: string | null;
  confidence: Verdict["confidence"] | null;
  /** Null until its present text has been ranked. */
  ranked_by: "text-rank" | "grounded-rank" | null;
  status: IssueStatus;
  /** What it waits for, or why it is parked. */
  reason: string | null;
  parked_by: "machine" | "human" | null;
  parked_from: IssueStatus | null;
  /** What a person has asked for, until it is done. */
  requested: "rank" | "scope" | "run" | null;
  requested_by: string | null;
  /** The turn that is working on it. */
  turn_id: string | null;
  /** The only scope that can be approved and run. */
  scope_id: string | null;
  /** Its latest run. */
  run_id: string | null;
  pull_requests: string[];
  /** In a row. */
  failures: number;
  retry_at: string | null;
  /** Grows with every change. */
  version: number;
  created_at: string;
  updated_at: string;
}

export interface IssueDetail extends Issue {
  body: string;
  scope: Scope | null;
  /** False where the controller drafts no packs. */
  can_scope: boolean;
  /** These three are newest first. */
  history: Activity[];
  turns: Turn[];
  runs: Run[];
}

/** A pack that was drafted for an issue, and passed its check. */
export interface Scope {
  id: string;
  issue: string;
  /** Of the stored pack. An approval names it, and a run has it as its own `pack_digest`. */
  pack_digest: string;
  /** The issue's `text_hash` when it was scoped. */
  frozen_issue_hash: string;
  /** The issue has been edited since. */
  stale: boolean;
  approval_pr: string | null;
  /** The commit of that pull request that holds the pack. */
  approval_commit: string | null;
  /** `user:<login>`, or `github:<login>` through the pull request. */
  approved_by: string | null;
  approved_at: string | null;
  created_at: string;
}

export interface Approval extends Scope {
  title: string;
  repo: string;
  owner: Principal;
}

/** All that a person should see before approving. An agent wrote the files. */
export interface ApprovalDetail extends Approval {
  report: ScopeReport;
  /** `text` is null for a file that is binary or over 256 KiB. A link's is its target. */
  files: { path: string; size: number; executable: boolean; link: boolean; text: string | null }[];
  /** The text that it was drafted from, whatever the issue says now. */
  goal: string | null;
  closed_upstream: boolean;
  /** What an approval starts. */
  run: { max_cost: number; iterations: number; pr_repo: string | null };
}

/** An issue's latest scoping, whether or not it gave a pack. */
export interface ScopeReportReply extends ScopeReport {
  turn: string;
}

/** One paid step before a run. */
export interface Turn {
  id: string;
  kind: TurnKind;
  issue: string;
  owner: Principal;
  target: string;
  status: typeof TURN_STATUSES[number];
  /** What it waits for, or why it failed. */
  reason: string | null;
  verdict: Verdict | null;
  report: ScopeReport | null;
  max_cost: number;
  cost_usd: number;
  cost_unknown: boolean;
  has_transcript: boolean;
  created_at: string;
  ended_at: string | null;
}

export interface Repo {
  /** `owner/name`, in lower case. */
  id: string;
  owner: Principal;
  paused: boolean;
  /** If set, only issues with this label are imported. */
  label: string | null;
  /** Where its runs open their pull requests. */
  pr_repo: string | null;
  polled_at: string | null;
  /** Why the last look at it failed. */
  error: string | null;
  created_at: string;
}

export interface Autopilot {
  /** Off, nothing is ranked or scoped unless a person asks. */
  enabled: boolean;
  max_scopes_per_day: number;
  changed_by: Principal | null;
  changed_at: string | null;
  scopes_today: number;
  /** By runs and turns together. */
  spent_today_usd: number;
  /** These come from the controller's configuration. */
  daily_ceiling_usd: number;
  turn_max_cost: number;
  max_concurrent_turns: number;
  allowed_tiers: string[];
}

export interface PipelineStatus {
  /** While it is off, every other route of the pipeline answers 404. */
  enabled: boolean;
  /** Of those that the caller may read. */
  issues: Record<IssueStatus, number>;
}
