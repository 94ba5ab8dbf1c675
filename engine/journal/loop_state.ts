// The research loop's part of the fold. Everything the loop does next follows from this, so a
// resumed run takes the same path as one that never stopped. Pure, and runs in a browser too.

import type { NoiseState } from "./noise_types.ts";
import type {
  Approval,
  Calibration,
  Confirmation,
  Escalation,
  HoldoutReading,
  LoopRow,
  LoopSettings,
  LoopStarted,
  Phase,
  PlannedMove,
  PrBranch,
  PrLink,
  TrialReading,
} from "./loop_events.ts";

export const NO_CHANGE = "changed nothing";

export interface ResultRow extends LoopRow {
  ts: number;
  solved: boolean;
  /** Its index in `rows`, and its series' in `segments`. */
  index: number;
  segment: number;
  /** How many candidates began from it, and how many of those were nothing new. */
  children: number;
  repeats: number;
  /** What people told the agent for its iteration. */
  steering?: string[];
  /** It was kept, but its commit did not survive a power loss. */
  lost?: true;
}

/** Scores compare only within a segment. A re-scope or a changed judge opens a new one. */
export interface Segment {
  regime: string;
  fingerprint?: string;
  baseline: ResultRow;
  calibration?: Calibration;
  confirmation?: Confirmation;
  /** Oldest first: the last is the best. */
  keeps: ResultRow[];
  /** The baseline and each candidate that has a score of its own, oldest first. */
  archive: ResultRow[];
  /** By tree: the row that measured it first. */
  measured: Map<string, ResultRow>;
  /** The indices of the rows that have been a `mate`. */
  combined: Set<number>;
  holdout: { baseline?: HoldoutReading; best?: HoldoutReading };
}

export interface OpenIteration {
  iter: number;
  candidates: number[];
  steering: string[];
  /** By candidate, once it has its final row. */
  rows: Map<number, ResultRow>;
  /** The kinds of request by the agent that have been journalled. */
  raised: Set<"escalation" | "approval_wait">;
}

export interface LoopState {
  start?: LoopStarted;
  settings?: LoopSettings;
  identity?: string;
  phase?: Phase;
  rows: ResultRow[];
  segments: Segment[];
  /** The last kept commit, and the row that recorded it. */
  head?: string;
  best?: ResultRow;
  /** Iterations finished, in all and since the last keep. */
  iterations: number;
  sinceKeep: number;
  /** Iterations in a row, since the run last started, in which no turn changed a file. */
  idle: number;
  /** How many rows there were when the run last started. */
  startedAt: number;
  /** The moves that have no row yet, oldest first. Each has the steering that it took. */
  moves: (PlannedMove & { steering: string[] })[];
  lastMove?: PlannedMove;
  /** Steering that a move has taken, and how many more turns it is for. */
  steering: { text: string; turns: number }[];
  /** What turns have left for later ones, oldest first. */
  lessons: string[];
  /** By tree: what `profile_cmd` printed, for the latest few. */
  profiles: Map<string, string>;
  wideDone: boolean;
  current?: OpenIteration;
  noise?: NoiseState;
  /** The repeated readings of the decision being made. */
  trial: TrialReading[];
  /** The regime of a re-scope that is still to be made. */
  rescope?: string;
  approval?: Approval & { ts: number };
  escalation?: Escalation;
  /** A person denied the last request for an approval. */
  denied?: boolean;
  /** Why the run must end as `escalated`, until it has. */
  mustEscalate?: string;
  prBranches: PrBranch[];
  prLinks: PrLink[];
}

export function emptyLoopState(): LoopState {
  return {
    rows: [],
    segments: [],
    iterations: 0,
    sinceKeep: 0,
    idle: 0,
    startedAt: 0,
    moves: [],
    steering: [],
    lessons: [],
    profiles: new Map(),
    wideDone: false,
    trial: [],
    prBranches: [],
    prLinks: [],
  };
}

/** Whether the row's candidate became the best. A wide runner-up is `wide-keep` but did not. */
export function isKept(row: LoopRow): boolean {
  return row.commit !== undefined && !isBaseline(row);
}

/** It was kept, and no power loss has taken its commit since. */
export function isStillKept(row: ResultRow): boolean {
  return isKept(row) && !row.lost;
}

/** A candidate's final row, as opposed to a baseline, an epilogue task or a turn that died. */
export function isCandidate({ candidate, phase }: LoopRow): boolean {
  return candidate !== undefined && phase !== "infra";
}

export function isBaseline({ decision }: LoopRow): boolean {
  return decision === "baseline" || decision === "baseline-skipped";
}

/** The note, with the reason where that adds something. */
export function explain({ note, reason }: Pick<ResultRow, "note" | "reason">): string {
  return reason && !note.includes(reason) ? `${note}; ${reason}` : note;
}

/** `3`, `3.2` for one of several candidates at once, or `wide 2`. */
export function rowLabel({ iter, candidate, phase }: LoopRow, parallel = 1): string {
  if (phase === "wide") return `wide ${candidate}`;
  return candidate !== undefined && (parallel > 1 || candidate > 0)
    ? `${iter}.${candidate + 1}`
    : String(iter);
}

/** The move that a candidate under way began with. Under `greedy` there is none. */
export function openingMove(
  { moves }: LoopState,
  { iter, candidate }: { iter: number; candidate: number },
): LoopState["moves"][number] | undefined {
  return moves.find((move) => move.iter === iter && move.candidate === candidate);
}

export function isUnchanged({ note, reason }: LoopRow): boolean {
  return note === NO_CHANGE || reason === NO_CHANGE;
}

/** Of the epilogue that ran on the last keep. */
export function failedEpilogue({ rows, best }: LoopState): ResultRow[] {
  return rows.filter(({ decision, iter }) => decision === "epilogue-fail" && iter === best?.iter);
}

/** Guidance that is sent now would never be read. */
export function hasNoNextTurn(
  { finishing, loop }: { finishing?: boolean; loop: LoopState },
): boolean {
  const { current, iterations, lastMove, settings } = loop;
  const { iterations: most = Infinity, parallel = 1 } = settings ?? {};
  const moved = lastMove ? lastMove.iter - (lastMove.candidate + 1 < parallel ? 1 : 0) : 0;
  return finishing || Math.max(current?.iter ?? 0, iterations, moved) >= most;
}

/** Half the width of the latest interval: how closely a noisy judge gives a score. */
export function scoreMargin({ rows }: LoopState): number | undefined {
  const interval = rows.findLast(({ interval }) => interval && interval[1] > interval[0])?.interval;
  return interval && (interval[1] - interval[0]) / 2;
}
