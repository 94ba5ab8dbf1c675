import { fieldOf, type Json } from "../../../../dsl/json.ts";
import { type Option, UNCERTAIN } from "../../../../dsl/plan/mod.ts";
import { clip } from "../../../base/text/format.ts";
import { BadDecision } from "./answers.ts";

const MAX_OPTIONS = 64;

/** The options that a dependency emitted: labels, or `{value, description}`. The first repeat wins. */
export function dynamicOptions(list: Json | undefined, where: string): Option[] {
  if (!Array.isArray(list)) throw new BadDecision(`${where} gives no list of options`);
  const options = new Map<string, Option>();
  for (const entry of list) {
    const label = typeof entry === "string" ? entry : fieldOf(entry, "value");
    const description = fieldOf(entry, "description") ?? "";
    const usable = typeof label === "string" && /^\w{1,64}$/.test(label) && label !== UNCERTAIN;
    if (!usable || typeof description !== "string") {
      const shown = clip(JSON.stringify(entry), 80);
      throw new BadDecision(
        `${where} holds ${shown}; an option is a label of letters, digits ` +
          `and _ other than "${UNCERTAIN}", or {"value": label, "description": text}`,
      );
    }
    if (!options.has(label)) options.set(label, description ? { label, description } : { label });
  }
  if (options.size < 2 || options.size > MAX_OPTIONS) {
    throw new BadDecision(
      `${where} must give 2 to ${MAX_OPTIONS} options, and gives ${options.size}`,
    );
  }
  return [...options.values()];
}

export function pickOptions(list: Json | undefined, where: string): Option[] {
  if (Array.isArray(list) && list.length > 0 && list.every((it) => typeof it === "string")) {
    return [...new Set(list)].map((label) => ({ label }));
  }
  const shown = clip(JSON.stringify(list ?? null), 80);
  throw new BadDecision(`${where} must give one or more strings to pick from, and is ${shown}`);
}
