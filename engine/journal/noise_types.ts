/** The manifest's `[judge.noise]` table. */
export interface NoiseSettings {
  /** The chance that the whole run keeps any no-op. */
  alpha: number;
  /** The most pairs of readings one candidate gets once it has passed the screen. */
  max_pairs: number;
  /** The smallest gain worth keeping, in the score's own units. */
  min_effect?: number;
}

/** What every question about a judge's readings needs. */
export interface Measuring extends NoiseSettings {
  direction: "lower" | "higher";
  /** True: one reading decides. False: never take the judge for exact. Left out: find out. */
  exact?: boolean;
}

export interface NoiseRule extends Measuring {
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
  /** Candidates that got past the screen and were not kept. */
  tested: number;
  /** Readings taken so far. */
  clock: number;
  /** The latest readings of the current best. */
  best: TimedScore[];
  /** Set for as long as no repeated reading in this series has disagreed. */
  exact?: boolean;
  /** The latest distances between neighbouring readings of one tree: the run's pooled noise. */
  jitter?: number[];
}

export type Side = "best" | "candidate";

export interface Measure {
  kind: "measure";
  side: Side;
}

export interface Verdict {
  kind: "keep" | "reject";
  reason: "gain" | "screened" | "no_gain" | "too_small" | "undecided" | "invalid";
  /** One line for the row: the effect with its interval, and why. */
  note: string;
  /** The gain over the best in the score's units; positive is better in either direction. */
  effect: number | null;
  /** The effect's 95% interval; null when no pairs were measured. */
  interval: [number, number] | null;
  /** The candidate's score from its paired readings alone; from the screen's if it has none. */
  estimate: number | null;
  pairs: number;
  /** The judge was taken for exact, so `estimate` is the reading itself. */
  exact: boolean;
  /** The part of the run's `alpha` that this candidate used. */
  alpha: number;
  /** The candidate's latest readings, for `promote`. */
  fresh: TimedScore[];
  /** The state for the next candidate, with the best unchanged. */
  state: NoiseState;
}

export type Step = Measure | Verdict;

export interface ComparisonQuestion extends Measuring {
  /** The effect to test against in place of zero, in the score's units. It may be negative. */
  margin?: number;
  /** The fewest pairs to take of a noisy judge, for a narrower interval. */
  minPairs?: number;
}

/** Two trees, compared by fresh interleaved readings. */
export interface Comparison {
  kind: "done";
  /** `same` is an effect exactly on the margin, or shown to be within `min_effect` of it. */
  finding: "better" | "worse" | "same" | "undecided" | "invalid";
  invalidSide?: Side;
  /** Each side's level. Null, like `effect` and `interval`, when a reading was invalid. */
  best: number | null;
  candidate: number | null;
  /** The candidate's gain in the score's units; positive is better in either direction. */
  effect: number | null;
  /** The effect's 95% interval; a single point for an exact judge. */
  interval: [number, number] | null;
  pairs: number;
  exact: boolean;
  note: string;
}

/** One tree against an absolute bound. */
export interface BoundCheck {
  kind: "done";
  finding: "within" | "beyond" | "undecided" | "invalid";
  level: number | null;
}
