import { sortedBy } from "../sorted_by.ts";
import { str } from "../starlark/mod.ts";
import * as t from "./argument_types.ts";

const FRONT_MATTER = /^---[ \t]*\n(?:[^]*?\n)??---[ \t]*(?:\n|$)/;

const scalar: t.Type<string> = {
  name: "string, number or bool",
  convert(value) {
    if (typeof value === "boolean") return String(value);
    const isNumber = typeof value === "bigint" || typeof value === "number";
    return isNumber ? str(value) : t.promptText.convert(value);
  },
};

export const skillArgument: t.Type<string> = t.either(
  scalar,
  t.mapped(t.listOf(scalar), (items) => items.join(", ")),
  "string, number, bool or list",
);

export function skillPrompt(skill: string, args: [string, string][]): string {
  const body = skill.replace(FRONT_MATTER, "");
  if (args.length === 0) return body;
  const lines = sortedBy(args, ([key]) => key).map(([key, value]) => `- ${key}: ${value}\n`);
  return `${body.trimEnd()}\n\n## Inputs\n\n${lines.join("")}`;
}
