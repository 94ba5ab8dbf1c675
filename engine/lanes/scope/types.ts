// What `scope` and `rank-grounded` take, and the JSON that they print.

import type { AgentOverrides } from "../../host/agents/mod.ts";

export interface TurnOptions {
  env: Record<string, string>;
  /** For all the turns together, in US dollars. 0 is no ceiling. */
  maxCost: number;
  overrides?: AgentOverrides;
  /** A script in place of the agent. */
  agentCmd?: string;
  note(message: string): void;
  /** Gets each line of the turns' log. Secrets are masked. */
  onLog?(line: string): void;
  /** Gets the total so far, each time it grows. */
  onSpend?(usd: number): void;
  /** Comes before a failure that any task would meet: no harness, login, sandbox or model. */
  onOutage?(): void;
  signal: AbortSignal;
}

export interface Spend {
  cost_usd: number;
  /** Some of the cost is unknown, so `cost_usd` is too low. */
  cost_unknown?: true;
  over_budget: boolean;
}

export interface Verdict {
  tier: "T0" | "T1" | "T2" | "T3" | "N" | "stale";
  rationale: string;
  confidence: "high" | "low";
}

export type Ranking = (Verdict | { error: string }) & Spend;

export interface ProposeOptions {
  /** A URL or a path. */
  repo: string;
  repoRef?: string;
  /** Drafting turns in all, besides those that answer a review. */
  refineRounds: number;
  gamingRefineRounds: number;
  skipGamingReview?: boolean;
  tier: "t0" | "t1";
  authoritative?: boolean;
}

export interface ScopeOptions extends TurnOptions {
  /** Where the pack is, or is to be drafted. */
  packDir: string;
  issue?: string;
  goalFile?: string;
  /** In place of those two, for a caller that has read the goal already. */
  goal?: Goal;
  propose?: ProposeOptions;
  force?: boolean;
  /** Carries on the scope recorded in `packDir`, even one that has its verdict. */
  resume?: boolean;
  onStage?(stage: Stage): void;
}

export interface Goal {
  text: string;
  /** An issue's name, a file, or the manifest. */
  source: string;
  /** Anyone could have written it. */
  external: boolean;
}

export interface Stage {
  name: "ingest" | "propose" | "validate" | "freeze";
  passed: boolean;
  detail: string;
}

/** One agent turn of `--propose`, and what came of it. */
export interface Round {
  round: number;
  kind: "draft" | "refine" | "review" | "harden";
  passed: boolean;
  findings: string[];
  cost: number;
}

export interface ScopeReport {
  stages: Stage[];
  /** Null unless the pack was frozen. */
  digest: string | null;
  cost: number;
  cost_unknown?: true;
  rounds?: Round[];
}
