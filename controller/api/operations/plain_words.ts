// What is wrong with an input, in the words of a person who fills in a form.

import type * as z from "zod";
import { plural } from "../../../engine/base/text/format.ts";

const TYPES: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "an object of names and values",
};

/** A schema's own message outranks these. */
export function plainWords(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return "is required";
  switch (issue.code) {
    case "invalid_type":
      return `must be ${TYPES[issue.expected] ?? issue.expected}`;
    case "too_small":
      if (issue.origin !== "number" && issue.minimum === 1) return "must not be empty";
      return bound(issue.inclusive ? "at least" : "above", issue.minimum, issue.origin);
    case "too_big":
      return bound(issue.inclusive ? "at most" : "below", issue.maximum, issue.origin);
    case "invalid_value":
      return `must be ${issue.values.length > 1 ? "one of " : ""}${issue.values.join(", ")}`;
    case "invalid_format":
      return issue.format === "regex"
        ? "is not in the right form"
        : `must be a valid ${issue.format}`;
    case "unrecognized_keys":
      return `there is no field ${issue.keys.map((key) => JSON.stringify(key)).join(" or ")}`;
  }
}

function bound(relation: string, limit: number | bigint, origin: string): string {
  const unit = { string: "character", array: "item" }[origin];
  return unit
    ? `must have ${relation} ${plural(Number(limit), unit)}`
    : `must be ${relation} ${limit}`;
}
