// What a drafted manifest may say. Its author has read a stranger's text, so it chooses the judge
// and nothing that reaches further: no secret, server, output, or file outside the pack.

import { isAbsolute } from "node:path";
import { fieldOf, isObject, type Json, type JsonObject, own } from "../../../../dsl/json.ts";

const ALLOWED: Record<string, string[] | "any key"> = {
  repo: "any key", // Crucible replaces it.
  workspace: ["inject", "prepare_cmd", "carry_forward"],
  agent: ["goal", "goal_file", "method_prompt", "timeout"],
  judge: "any key",
  world: "any key",
  search: "any key",
  preflight: "any key",
};
/** A script that stands in for the drafter may name one that stands in for the pack's agent. */
const SCRIPT_KEYS = ["backend", "agent_cmd"];

export function* limitProblems(draft: JsonObject, scripted: boolean): Generator<string> {
  for (const [table, value] of Object.entries(draft)) {
    const keys = own(ALLOWED, table);
    if (!keys || !isObject(value)) yield `a drafted pack may not have [${table}]`;
    else if (keys !== "any key") {
      const allowed = table === "agent" && scripted ? [...keys, ...SCRIPT_KEYS] : keys;
      for (const key of Object.keys(value).filter((key) => !allowed.includes(key))) {
        yield `a drafted pack may not set [${table}].${key}`;
      }
    }
  }
  const injects = [fieldOf(draft.workspace, "inject") ?? []].flat();
  const paths = [
    ...["goal_file", "method_prompt"].map((key) => fieldOf(draft.agent, key)),
    ...injects.map((inject) => fieldOf(inject, "src") ?? inject),
  ];
  for (const path of paths.filter(leavesPack)) yield `${path} is not a plain path inside the pack`;
  if (!fieldOf(draft.judge, "selftest")) {
    yield "the pack needs a [judge] with a [judge.selftest], to show that it tells good from bad";
  }
}

/** Braces and brackets could spell `..` or `/` in a glob. */
function leavesPack(path: Json | undefined): boolean {
  return typeof path === "string" && (isAbsolute(path) || /\.\.|[{[\\]/.test(path));
}
