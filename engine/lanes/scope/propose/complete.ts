// Turns a draft into a pack: Crucible, not the drafter, names the repository and the agent.

import { resolve } from "node:path";
import { stringify } from "smol-toml";
import { UserError } from "../../../../dsl/errors.ts";
import type { JsonObject } from "../../../../dsl/json.ts";
import { markExternal } from "../../../../dsl/plan/external.ts";
import { parseToml } from "../../../../dsl/plan/toml.ts";
import { Processes } from "../../../base/process/mod.ts";
import { git, noAnswer } from "../../../base/git.ts";
import { isUrl } from "../desk.ts";
import type { Goal, ScopeOptions } from "../types.ts";
import { DRAFT_DIR, type Files, MANIFEST, textOf, withText } from "./files.ts";
import { limitProblems } from "./limits.ts";

const GOAL_FILE = "goal.md";

export type RepoTable = ({ url: string } | { path: string }) & { ref: string };

/** Throws a UserError that says everything that the drafter must change. */
export function complete(draft: Files, goal: Goal, repo: RepoTable, options: ScopeOptions): Files {
  const text = textOf(draft, MANIFEST);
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
