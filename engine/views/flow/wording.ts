// What every view calls a status, a task and a result, and the tone it gives them.

import { dollars, figure, formatElapsed, plural } from "../../base/text/format.ts";
import type { Lane } from "../../journal/events.ts";
import type { Flow, FlowResult, FlowStep, FlowTask, StepStatus } from "./types.ts";

export type Tone = "good" | "bad" | "warn" | "live" | "idle" | "plain";

export interface Look {
  label: string;
  tone: Tone;
  /** Tells the statuses apart without colour. */
  mark: string;
}

const STATUSES: Record<StepStatus, Look> = {
  pass: { label: "passed", tone: "good", mark: "✓" },
  fail: { label: "failed", tone: "bad", mark: "✗" },
  transport: { label: "no answer", tone: "bad", mark: "!" },
  blocked: { label: "blocked", tone: "warn", mark: "⊘" },
  truncated: { label: "truncated", tone: "warn", mark: "⊘" },
  interrupted: { label: "interrupted", tone: "warn", mark: "!" },
  retrying: { label: "retrying", tone: "warn", mark: "↻" },
  waiting: { label: "waiting", tone: "warn", mark: "?" },
  running: { label: "running", tone: "live", mark: "●" },
  skipped: { label: "skipped", tone: "idle", mark: "–" },
  not_taken: { label: "not taken", tone: "idle", mark: "–" },
  pending: { label: "not started", tone: "plain", mark: "○" },
};

export const LANES: Record<Lane, string> = {
  playbook: "Playbook",
  scored: "Research loop",
  task: "Task loop",
};

export const ROLES: Record<FlowResult["role"], Look> = {
  baseline: { label: "baseline", tone: "live", mark: "●" },
  kept: { label: "kept", tone: "good", mark: "✓" },
  discarded: { label: "discarded", tone: "plain", mark: "○" },
  failed: { label: "no score", tone: "bad", mark: "✗" },
  epilogue: { label: "epilogue", tone: "plain", mark: "–" },
};

/** A later version's journal may hold statuses that this one does not know. */
export function statusLook(status: StepStatus): Look {
  return Object.hasOwn(STATUSES, status)
    ? STATUSES[status]
    : { ...STATUSES.pending, label: status };
}

export function verdictLook({ outcome, valid, research }: Flow): Look {
  if (outcome === "running" || outcome === "waiting") return STATUSES[outcome];
  if (valid) return { ...STATUSES.pass, label: "valid" };
  if (outcome === "budget") return { ...STATUSES.blocked, label: "reached a ceiling" };
  if (valid === false) return { ...STATUSES.fail, label: "not valid" };
  if (outcome === "error") return { ...STATUSES.fail, label: outcome };
  const done = research && (outcome === "finished" || outcome === "solved");
  return { ...done ? STATUSES.pass : STATUSES.interrupted, label: outcome };
}

/** Empty for a step that never ran. One still open is timed up to `now`. */
export function durationText({ started_at, ended_at }: FlowStep, now?: number): string {
  const end = ended_at ?? now;
  if (started_at === undefined || end === undefined) return "";
  const ms = Math.max(0, end - started_at);
  return ms < 1000 ? `${Math.round(ms)}ms` : formatElapsed(ms / 1000);
}

/** Empty for a step that was free. */
export function costText(
  { cost_usd, cost_unknown }: { cost_usd?: number; cost_unknown?: true },
): string {
  return cost_usd || cost_unknown ? dollars(cost_usd ?? 0, cost_unknown) : "";
}

/** `agent`, `agent × 12` or `agent, 3 rounds`. */
export function foldedKind({ kind, over, steps, instances }: FlowTask): string {
  if (over) return `${kind} × ${instances ?? (new Set(steps.map(({ key }) => key)).size || "n")}`;
  return steps.length > 1 ? `${kind}, ${plural(steps.length, "round")}` : kind;
}

export function countByStatus(steps: FlowStep[]): { look: Look; count: number }[] {
  const order = Object.values(STATUSES);
  // An item counts once, as its own row or else its latest round.
  const items = new Map(
    steps.map((step) => [step.key === undefined ? step.id : `${step.node}[${step.key}`, step]),
  );
  return [...Map.groupBy(items.values(), ({ status }) => status)]
    .map(([status, { length }]) => ({ look: statusLook(status), count: length }))
    .sort((a, b) => order.indexOf(a.look) - order.indexOf(b.look));
}

/** `10 passed, 2 failed`. */
export function tallyText(steps: FlowStep[]): string {
  return countByStatus(steps).map(({ look, count }) => `${count} ${look.label}`).join(", ");
}

/** With its thousands marked, for pages. */
export function scoreText(score: number | null, margin?: number): string {
  if (score && margin) {
    // As far as the second digit of its margin, and no further.
    const digits = Math.floor(Math.log10(Math.abs(score))) - Math.floor(Math.log10(margin)) + 2;
    score = Number(score.toPrecision(Math.min(Math.max(digits, 2), 15)));
  }
  return figure(score).replace(/^-?\d{5,}/, (whole) => BigInt(whole).toLocaleString("en"));
}

export function resultText({ label, role, score, margin }: FlowResult): string {
  return `${label}: ${ROLES[role].label}${score === null ? "" : `, ${scoreText(score, margin)}`}`;
}
