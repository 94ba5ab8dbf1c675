import type { Json, JsonObject } from "../../json.ts";
import { quote } from "../../plan/rule_error.ts";
import { notOneOf } from "../../plan/table.ts";

export const PARAM_TYPES = [
  "string",
  "int",
  "number",
  "bool",
  "list<string>",
  "json",
  "file",
] as const;
export type ParamType = typeof PARAM_TYPES[number];

const MAX_JSON_BYTES = 64 * 1024;
export const MAX_FILE_BYTES = 16 << 20;

export interface Param {
  name: string;
  type: ParamType;
  required: boolean;
  /** A file has none, and is null when it is left out. */
  fallback?: Json;
  doc?: string;
  pattern?: { source: string; regex: RegExp };
  choices?: string[];
  min?: number;
  max?: number;
  /** For `json`: the pack path of a JSON Schema. */
  schemaPath?: string;
  maxBytes?: number;
  mediaTypes?: string[];
  /** A `bool` parameter that must be true for this one to be supplied. */
  enabledBy?: string;
  /** For a launch form only, by their keys in the JSON Schema. */
  hints: JsonObject;
}

/** The constraint that a value of the right type breaks, if any. */
export function constraintProblem(
  { type, pattern, choices, min, max, hints }: Param,
  value: Json,
): string | undefined {
  if (type === "json" && new TextEncoder().encode(JSON.stringify(value)).length > MAX_JSON_BYTES) {
    return "is over the limit of 64 KiB";
  }
  if (typeof value === "number") {
    if (min !== undefined && value < min) return `must be at least ${min}, not ${value}`;
    if (max !== undefined && value > max) return `must be at most ${max}, not ${value}`;
  }
  if (typeof value !== "string") return undefined;
  if (choices && !hints["x-allow-other"] && !choices.includes(value)) {
    return notOneOf(value, choices);
  }
  if (pattern && !pattern.regex.test(value)) {
    return `must match the pattern ${pattern.source}, and ${quote(value)} does not`;
  }
}
