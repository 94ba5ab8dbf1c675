// Finds the goal: in an issue, in a file, or in the pack.

import { basename, join } from "node:path";
import { UserError } from "../../../dsl/errors.ts";
import { issueText, readIssue } from "../../remote/github/issues.ts";
import { parseItem } from "../../remote/github/names.ts";
import { loadManifest } from "../../pack/manifest/mod.ts";
import { readProse } from "../../pack/prose_file.ts";
import { resolveGoal } from "../research/settings.ts";
import type { Goal, ScopeOptions, TurnOptions } from "./types.ts";

export async function ingest(options: ScopeOptions): Promise<Goal> {
  const { issue, goalFile, packDir } = options;
  if (options.goal) return options.goal;
  if (issue !== undefined) return await readIssueGoal(issue, options);
  if (goalFile !== undefined) {
    const text = readProse(goalFile, "--goal-file").trim();
    if (!text) throw new UserError(`the goal file ${goalFile} is empty`);
    return { text, source: basename(goalFile), external: false };
  }
  const manifest = await loadManifest(join(packDir, "crucible.toml"));
  const { goal, goal_file } = manifest.agent;
  if (!goal?.trim() && !goal_file) {
    throw new UserError("the pack has no goal; set [agent].goal, or give --issue or --goal-file");
  }
  return {
    text: resolveGoal(manifest, {}),
    source: goal ? "crucible.toml" : goal_file!,
    external: false,
  };
}

export async function readIssueGoal(
  name: string,
  { env, note, signal }: TurnOptions,
): Promise<Goal> {
  const item = parseItem(name, env);
  const { openGitHub } = await import("../../remote/github/client.ts");
  const issue = await readIssue(openGitHub(env, { note, signal }), item);
  return { text: issueText(issue), source: issue.name, external: true };
}
