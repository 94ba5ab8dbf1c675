// The events that only a research loop writes. A stored format: add fields, never change them.

import type { Direction, Strategy } from "../../dsl/plan/types.ts";
import type { Metrics, Scale } from "./metrics.ts";
import type { Comparison, NoiseState, Side } from "./noise_types.ts";

/** The `candidate` of the epilogue's plan, whose `iter` is that of the keep it follows. */
export const EPILOGUE_CANDIDATE = -1;

export type Phase =
  | "preflight"
  | "baseline"
  | "wide"
  | "iteration"
  | "paused"
  | "parked"
  | "confirm"
  | "holdout"
  | "epilogue"
  | "publish"
  | "done";

export type LoopOutcome =
  | "finished"
  | "solved"
  | "budget"
  | "stopped"
  | "waiting"
  | "escalated"
  | "stalled"
  /** It kept something, but the holdout or the closing comparison did not bear that out. */
  | "unconfirmed"
  | "error";

export type Decision =
  | "baseline"
  | "baseline-skipped"
  | "keep"
  | "discard"
  | "discarded"
  | "infra-dead"
  | "wide-keep"
  | "wide-discard"
  | "wide-skip"
  | "wide-fail"
  | "epilogue"
  | "epilogue-skip"
  | "epilogue-fail";

/** Where a turn starts, and what it is asked for. `parent` and `mate` are indices of rows. */
export interface Move {
  /**
   * `climb` from the best, `step` on from a candidate that was no better, `diverge` from an earlier
   * best, `combine` the best with the gain of `mate`, or `trade` along the front.
   */
  move: "climb" | "step" | "diverge" | "combine" | "trade";
  parent: number;
  mate?: number;
}

export interface PlannedMove extends Move {
  iter: number;
  candidate: number;
  /** The parent's files. */
  tree: string;
  /** What `combine` gives where the two changes do not conflict. It then takes no turn. */
  merged?: string;
}

/** What a resume takes over unless it is told otherwise. `run_started` carries it as `loop`. */
export interface LoopSettings {
  goal: string;
  /** Absent when only a ceiling ends the run. */
  iterations?: number;
  parallel: number;
  patience?: number;
  early_stop: boolean;
  wide: number;
  wide_keep: number;
  /** Absent for `greedy`. */
  strategy?: Strategy;
  /** Metrics that count besides the score, as `[search].objectives` has them. */
  objectives?: string[];
  max_park_secs?: number;
  results_bucket?: string;
  pr_repo?: string;
  watch_feedback?: boolean;
}

export interface Evidence {
  task: string;
  disposition: "passed" | "failed" | "skipped";
  note: string;
}

/** One line of the run's results. The wide round is iteration 0, with candidates from 1. */
export interface LoopRow extends Partial<Move> {
  iter: number;
  candidate?: number;
  decision: Decision;
  /** The first line of CANDIDATE.md, else the reading's note, else why nothing was measured. */
  note: string;
  /** Why it was decided so, where the note does not say. */
  reason?: string;
  /** The reading's `detail`, as compact JSON. */
  detail: string;
  diff: string;
  diffstat: string;
  score: number | null;
  total: number | null;
  tiebreak?: number;
  metrics?: Metrics;
  /** The end of what the judge printed, or else the build or the tests that failed. */
  output?: string;
  /** With a noisy judge: the gain over the best (positive is better) and its 95% interval. */
  effect?: number;
  interval?: [number, number];
  pairs?: number;
  phase?: "wide" | "infra" | "epilogue";
  /** The epilogue task, or the attempt that died. */
  task?: string;
  attempt?: number;
  /** The candidate's files, and the first of the paths it changed. */
  tree?: string;
  paths?: string[];
  /** Set on a baseline and on what was kept: the commit, then the same with the world's token. */
  commit?: string;
  kept_snap?: string;
  candidate_md?: string;
  /** What the turn wanted later ones to know. */
  lessons?: string;
  /** The index of the row that had these files already, so that they were not measured. */
  same_as?: number;
  /** Its metrics break a guard. */
  unfit?: true;
  evidence?: Evidence[];
  /** The model that proposed it. */
  model?: string;
  cost_usd?: number;
  /** How long the candidate took; for a baseline, how long one reading did. */
  secs?: number;
  /** On a baseline: the segment that it opens, and how its scores are read. */
  regime?: string;
  direction?: Direction;
  scale?: Scale;
}

/** Where trees are measured: on sides that keep the baseline's caches or none, or in the workspace. */
export type Place = "warm" | "cold" | "workspace";

/** What was learnt of the judge at the start of a segment. */
export interface Calibration {
  /** A digest of all that decides a score. */
  judge: string;
  place: Place;
  /** Why that is the workspace. */
  unguarded?: string;
  /** The readings in a few words. Absent if none was taken. */
  spread?: string;
  /** The metrics whose readings differed. */
  varying: string[];
  /** No reading showed that the judge looks at the tree. */
  blind?: boolean;
  flaky?: boolean;
  test_secs?: number;
}

/** The closing comparison of a noisy judge: the baseline is its side `best`. */
export interface Confirmation {
  commit: string;
  comparison: Comparison;
  metrics: Partial<Record<Side, Metrics>>;
}

export interface Escalation {
  category: string;
  reason: string;
  evidence: string;
}

export interface Approval {
  mode: "block" | "continue";
  handle: string;
  trace_id: string;
}

/** What an operator can tell a live run. */
/** What a person said at a human gate: for each question, its labels. */
export type GateAnswer = {
  labels: Record<string, string[]>;
  decided_by: string;
  decided_at: string;
  evidence_digest: string;
  note?: string;
};

export type Input =
  | { input: "steer"; text: string }
  | { input: "pause" | "resume" | "stop" | "abort" | "approve" }
  | { input: "set-budget"; usd: number }
  | { input: "rescope"; regime: string }
  | { input: "deny"; reason: string }
  | { input: "answer"; task: string; answer: GateAnswer };

export interface HoldoutReading {
  of: "baseline" | "best";
  commit: string;
  /** Null for an invalid reading, which alone has a note. */
  score: number | null;
  note?: string;
  /** For the best: against fresh readings of the baseline, which is its side `best`. */
  comparison?: Comparison;
}

export interface PrBranch {
  repo: string;
  /** A composite's component, or empty. */
  name: string;
  branch: string;
}

export interface PrLink extends PrBranch {
  url: string;
  /** The kept commit that was last published there. */
  commit?: string;
}

export interface LoopStarted {
  kind: "start";
  goal: string;
  /** The objective's name, or `task` without a judge. */
  gate: string;
  direction?: Direction;
  model: string;
  namespace: string;
  /** These three are 0 when unlimited. */
  iters_total: number;
  max_cost: number;
  max_secs: number;
}

export type LoopEvent =
  | LoopStarted
  | { kind: "loop_settings"; settings: LoopSettings }
  | { kind: "identity"; identity: { digest: string; base: string } }
  | { kind: "segment"; fingerprint: string; baseline_score: number | null; regime: string }
  | { kind: "phase"; phase: Phase; iter: number }
  | { kind: "move" } & PlannedMove
  | { kind: "profiled"; tree: string; text: string }
  | { kind: "iteration_started"; iter: number; candidates: number[] }
  | { kind: "iteration_finished"; iter: number }
  | { kind: "agent_start" | "agent_done"; iter: number; candidate: number }
  /** A repeated reading of the noise rule's trial. */
  | { kind: "reading"; iter: number; candidate: number } & TrialReading
  | { kind: "row"; solved: boolean; row: LoopRow; noise?: NoiseState }
  | { kind: "calibrated"; calibration: Calibration; noise?: NoiseState }
  | { kind: "confirmed" } & Confirmation
  | { kind: "budget"; spent: number; elapsed_secs: number }
  | { kind: "input"; key: string } & Input
  | { kind: "escalation" } & Escalation
  | { kind: "approval_wait" } & Approval
  | { kind: "approval_resolved"; outcome: "granted" | "denied" | "timeout"; reason: string }
  | { kind: "holdout" } & HoldoutReading
  /** The commits kept after `commit` did not survive a power loss. */
  | { kind: "fallback"; commit: string }
  | { kind: "summary"; rows: Partial<LoopRow>[]; gate: string; best_score: number | null }
  /** Comes before the pull request is opened, so that a resume can look for it. */
  | { kind: "pr_branch" } & PrBranch
  | { kind: "pr_links"; links: PrLink[] }
  | { kind: "finished" };

export interface TrialReading {
  /** The baseline is read for a guard. */
  side: Side | "baseline";
  /** Null if it was invalid. */
  score: number | null;
  metrics?: Metrics;
  solved?: boolean;
}
