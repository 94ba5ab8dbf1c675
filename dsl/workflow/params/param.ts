import type { Json } from "../../json.ts";
import { quote } from "../../plan/rule_error.ts";
import { notOneOf } from "../../plan/table.ts";

export const PARAM_TYPES = ["string", "int", "number", "bool", "list<string>"] as const;
export type ParamType = typeof PARAM_TYPES[number];

export interface Param {
  name: string;
  type: ParamType;
  /** Absent on a required parameter. */
  fallback?: Json;
  doc?: string;
  pattern?: { source: string; regex: RegExp };
  choices?: string[];
  min?: number;
  max?: number;
}

/** The constraint that a value of the right type breaks, if any. */
export function constraintProblem(
  { pattern, choices, min, max }: Param,
  value: Json,
): string | undefined {
  if (typeof value === "number") {
    if (min !== undefined && value < min) return `must be at least ${min}, not ${value}`;
    if (max !== undefined && value > max) return `must be at most ${max}, not ${value}`;
  }
  if (typeof value !== "string") return undefined;
  if (choices && !choices.includes(value)) return notOneOf(value, choices);
  if (pattern && !pattern.regex.test(value)) {
    return `must match the pattern ${pattern.source}, and ${quote(value)} does not`;
  }
}
