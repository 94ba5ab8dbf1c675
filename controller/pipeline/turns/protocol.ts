// What the controller and a turn's process say to each other.

import * as z from "zod";
import type { AgentOverrides } from "../../../engine/host/agents/mod.ts";
import type { Goal } from "../../../engine/lanes/scope/types.ts";
import type { TurnKind } from "../types.ts";

/**
 * Carries a secret that the turn's process makes up and keeps in memory. An agent may be able to
 * read the token from its parent's environment, and without this can do nothing with it.
 */
export const CLAIM_HEADER = "x-crucible-claim";

/** The most of each kind, gzipped. */
export const TURN_EVIDENCE = { "scope-pack": 16 << 20, "scope-transcript": 32 << 20 };

export type TurnEvidenceKind = keyof typeof TURN_EVIDENCE;

/** What a turn is to do, fixed when it is made. */
export interface Brief {
  goal: Goal;
  repo: string;
  repoRef?: string;
  tier: "t0" | "t1";
  overrides: AgentOverrides;
  agentCmd?: string;
}

/** The answer to the one process that claims a turn. */
export interface Assignment extends Brief {
  kind: TurnKind;
  maxCost: number;
  cloneUrl: string;
  /** The logins for cloning, which for the same reason never enter the process's environment. */
  cloneEnv: Record<string, string>;
}

const text = z.string().max(100_000);
const usd = z.number().min(0);

const verdictSchema = z.object({
  tier: z.enum(["T0", "T1", "T2", "T3", "N", "stale"]),
  rationale: z.string().max(2000),
  confidence: z.enum(["high", "low"]),
});

const reportSchema = z.object({
  stages: z.array(z.object({
    name: z.enum(["ingest", "propose", "validate", "freeze"]),
    passed: z.boolean(),
    detail: text,
  })).min(1).max(4),
  digest: z.string().max(100).nullable(),
  cost: usd,
  rounds: z.array(z.object({
    round: z.int(),
    kind: z.enum(["draft", "refine", "review", "harden"]),
    passed: z.boolean(),
    findings: z.array(text),
    cost: usd,
  })).max(100).optional(),
});

/** A turn sends its cost as it grows, and at its end one of `verdict`, `report` and `error`. */
export const turnReport = z.object({
  cost_usd: usd,
  cost_unknown: z.boolean().optional(),
  verdict: verdictSchema.optional(),
  report: reportSchema.optional(),
  error: text.optional(),
  /** It failed for want of a working agent. */
  outage: z.boolean().optional(),
});

export type TurnReport = z.output<typeof turnReport>;
