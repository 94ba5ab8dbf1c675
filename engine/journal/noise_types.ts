/** The manifest's `[judge.noise]` table. */
export interface NoiseSettings {
  /** The chance that the whole run keeps any no-op. */
  alpha: number;
  /** The most pairs of readings one candidate gets after its first. A block is two pairs. */
  max_pairs: number;
  /** The smallest gain worth keeping, in the score's own units. */
  min_effect?: number;
}

export interface NoiseRule extends NoiseSettings {
  direction: "lower" | "higher";
  /**
   * The candidates the run still plans, this one included: iterations left times `--parallel`.
   * Leave it out when only a ceiling bounds the run. It may grow on a resume.
   */
  remaining?: number;
}

/** A score, and how many readings the run had taken before it. */
export interface TimedScore {
  at: number;
  score: number;
}

/** What the rule carries from one candidate to the next. Its size is bounded. */
export interface NoiseState {
  /** The part of `alpha` used so far. */
  spent: number;
  /** Candidates that got past screening. */
  tested: number;
  /** Readings taken so far. */
  clock: number;
  /** The latest readings of the current best. */
  best: TimedScore[];
}

export type Side = "best" | "candidate";

export interface Measure {
  kind: "measure";
  side: Side;
}

export interface Verdict {
  kind: "keep" | "reject";
  reason: "gain" | "screened" | "no_gain" | "too_small" | "unproven" | "invalid";
  /** One line for the row: the effect with its interval, and why. */
  note: string;
  /** The gain over the best in the score's units; positive is better in either direction. */
  effect: number | null;
  /** The effect's 95% interval; null when no block was measured. */
  interval: [number, number] | null;
  /** The candidate's score from its block readings alone; its first reading if it has no others. */
  estimate: number | null;
  pairs: number;
  /** The part of the run's `alpha` that this candidate used. */
  alpha: number;
  /** The candidate's latest block readings, for `promote`. */
  fresh: TimedScore[];
  /** The state for the next candidate, with the best unchanged. */
  state: NoiseState;
}

export type Step = Measure | Verdict;
