// The plain keep rule. Pure.

import type { Direction } from "../../dsl/plan/types.ts";

export interface Directions {
  direction: Direction;
  tiebreak_direction?: Direction;
}

/** A null score is the worst possible. */
export interface Scored {
  score: number | null;
  tiebreak?: number;
}

/** How much better `score` is than `other`, in the score's units. */
export function gainOver(direction: Direction, score: number, other: number): number {
  return direction === "higher" ? score - other : other - score;
}

/** Strictly better: by score, or on an equal score by tiebreak, where having none loses. */
export function beats(rule: Directions, own: Scored, other: Scored): boolean {
  if (own.score === null || other.score === null) return own.score !== null;
  if (own.score !== other.score) return gainOver(rule.direction, own.score, other.score) > 0;
  if (own.tiebreak === undefined || other.tiebreak === undefined) return own.tiebreak !== undefined;
  return gainOver(rule.tiebreak_direction ?? rule.direction, own.tiebreak, other.tiebreak) > 0;
}
