import { parse, stringify, TomlError } from "smol-toml";
import { SourceError } from "../errors.ts";
import { withBigInts } from "../json.ts";
import type { Workflow } from "./types.ts";
import { workflowToWire } from "./write.ts";

/** The `[workflow]` and `[[workflow.task]]` tables of a manifest. */
export function workflowToToml(workflow: Workflow): string {
  return `${stringify({ workflow: withBigInts(workflowToWire(workflow)) }).trimEnd()}\n`;
}

/** Parses TOML; a syntax error names its place in `file`. */
export function parseToml(text: string, file: string): Record<string, unknown> {
  try {
    return parse(text, { integersAsBigInt: "asNeeded" });
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const { line, column, message } = error;
    throw new SourceError(message.split("\n")[0], { file, line, column }, text);
  }
}
