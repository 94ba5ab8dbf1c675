import type { VNode } from "preact";
import type { Issue, IssueStatus, Turn, TurnKind } from "../../../../controller/api/types.ts";
import { path, Tag, type Tone } from "../../../kit/mod.ts";

export const STATUSES: Record<IssueStatus, [label: string, tone: Tone]> = {
  "new": ["New", "plain"],
  "scoped": ["Scoped", "warn"],
  "awaiting-approval": ["Awaiting approval", "warn"],
  "running": ["Running", "live"],
  "pr-open": ["Pull request open", "good"],
  "parked": ["Parked", "bad"],
  "done": ["Done", "good"],
};

export const TIERS: Record<NonNullable<Issue["tier"]>, string> = {
  T0: "tests measure it",
  T1: "a new local benchmark measures it",
  T2: "measuring it takes a live service",
  T3: "measuring it takes several services or GPUs",
  N: "it cannot be measured",
  stale: "the work has been done already",
};

export const TURN_KINDS: Record<TurnKind, string> = {
  "text-rank": "Ranking by its text",
  "grounded-rank": "Ranking against the code",
  "scope": "Drafting a pack",
};

export const TURN_TONES = {
  running: "live",
  succeeded: "good",
  failed: "bad",
  cancelled: "plain",
} as const;

export function IssueTag({ status }: { status: IssueStatus }): VNode {
  const [label, tone] = STATUSES[status];
  return <Tag tone={tone}>{label.toLowerCase()}</Tag>;
}

export function TurnTag({ status }: Pick<Turn, "status">): VNode {
  return <Tag tone={TURN_TONES[status]}>{status}</Tag>;
}

export function isPending({ status }: Pick<Issue, "status">): boolean {
  return status === "scoped" || status === "awaiting-approval";
}

export function IssueLink({ issue }: { issue: string }): VNode {
  const name = issue.startsWith("scenario:") ? `goal …${issue.slice(-8)}` : issue;
  return <a href={path`/issues/${issue}`}>{name}</a>;
}
