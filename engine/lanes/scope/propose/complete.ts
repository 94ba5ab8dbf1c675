// Turns a draft into a pack: Crucible, not the drafter, names the repository and the agent.

import { isAbsolute, resolve } from "node:path";
import { stringify } from "smol-toml";
import { UserError } from "../../../../dsl/errors.ts";
import { fieldOf, isObject, type Json, type JsonObject, own } from "../../../../dsl/json.ts";
import { markExternal } from "../../../../dsl/plan/external.ts";
import { parseToml } from "../../../../dsl/plan/toml.ts";
import { Processes } from "../../../base/process/mod.ts";
import { git, noAnswer } from "../../../base/git.ts";
import { isUrl } from "../desk.ts";
import type { Goal, ScopeOptions } from "../types.ts";
import { DRAFT_DIR, type Files, fileText, MANIFEST, withText } from "./files.ts";

const GOAL_FILE = "goal.md";

export type RepoTable = ({ url: string } | { path: string }) & { ref: string };

/** Throws a UserError that says everything that the drafter must change. */
export function complete(draft: Files, goal: Goal, repo: RepoTable, options: ScopeOptions): Files {
  const text = fileText(draft, MANIFEST);
  if (text === undefined) throw new UserError(`the turn did not write ${DRAFT_DIR}/${MANIFEST}`);
  const { repo: _drafted, ...tables } = parseToml(text, MANIFEST) as JsonObject;
  const problems = [...limitProblems(tables, Boolean(options.agentCmd))];
  if (problems.length > 0) throw new UserError(problems.join("\n"));

  const drafted = tables.agent as JsonObject | undefined;
  const { backend, harness, model, sandboxImage: sandbox_image } = options.overrides ?? {};
  const copied = options.propose!.authoritative || !(drafted?.goal || drafted?.goal_file);
  const agent = {
    // How the draft was made says nothing of how far its agent is to be trusted.
    backend: backend === "openshell" ? backend : undefined,
    harness,
    model,
    sandbox_image,
    ...drafted,
    ...copied && { goal: undefined, goal_file: GOAL_FILE },
  };
  const files = withText(draft, MANIFEST, stringify({ repo, ...tables, agent }));
  if (!copied) return files;
  const brief = goal.external
    ? `Resolve ${goal.source}, as it is described here.\n${markExternal(goal.text)}`
    : `${goal.text}\n`;
  return withText(files, GOAL_FILE, brief);
}

/** A shallow clone, such as a pod's, only stands in for its origin, so the pack names that. */
export async function repoTable(
  given: string,
  ref: string,
  env: ScopeOptions["env"],
): Promise<RepoTable> {
  if (isUrl(given)) return { url: given, ref };
  const path = resolve(given);
  const processes = new Processes({ env });
  const ask = (...args: string[]) => git(args, { cwd: path, processes }).catch(noAnswer);
  const shallow = await ask("rev-parse", "--is-shallow-repository") === "true";
  const origin = shallow && await ask("config", "remote.origin.url");
  return origin ? { url: origin.replace(/^(https?:\/\/)[^/]*@/, "$1"), ref } : { path, ref };
}

/**
 * What a drafted manifest may say. Its author has read a stranger's text, so it chooses the judge
 * and nothing that reaches further: no secret, server, output, or file outside the pack.
 */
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

function* limitProblems(draft: JsonObject, scripted: boolean): Generator<string> {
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
