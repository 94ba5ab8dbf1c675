// The syntax of `[judge].guards`: `NAME<=+5%` against the baseline, or `NAME>=0.9` absolutely.

import type { Direction } from "../../../dsl/plan/types.ts";

const GUARD =
  /^(.*\S)\s*(<=|>=)\s*([+-]?)((?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)\s*([^\d\s.,<>=]\S*)?$/i;

export const GUARD_RULE = "must be written like NAME<=+5%, NAME>=-1% or NAME<=200";

export interface Guard {
  text: string;
  name: string;
  /** The side of the bound that is allowed. */
  direction: Direction;
  value: number;
  unit: string;
  /** For a signed percentage: the bound's distance from the baseline, as a share of it. */
  share?: number;
}

export function parseGuard(text: string): Guard | undefined {
  const [, name, operator, sign, digits, unit = ""] = GUARD.exec(text.trim()) ?? [];
  if (name === undefined) return;
  const value = Number(sign + digits);
  const relative = unit === "%" && (sign !== "" || value === 0);
  const direction = operator === "<=" ? "lower" : "higher";
  return { text, name, direction, value, unit, share: relative ? value / 100 : undefined };
}
