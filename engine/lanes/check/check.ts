// `crucible check`: everything that would stop or mislead a run, found in a throwaway workspace.

import { chooseBackend, openAgent, UNCONFINED } from "../../host/agents/mod.ts";
import { parseInference } from "../../base/inference/mod.ts";
import { loadPack, type Pack } from "../../pack/manifest/mod.ts";
import { missingCapabilities, missingSettings } from "../playbook/lacks.ts";
import { confinementText } from "../../host/confine/mod.ts";
import { readBrief } from "../research/agent/prompt.ts";
import { CUSTOM_CAPABILITY, possibleTurns } from "../research/graphs.ts";
import { resolveGoal } from "../research/settings.ts";
import { openChildren } from "../../runtime/run/environment.ts";
import { plural } from "../../base/text/format.ts";
import { temporaryDir } from "../../host/workspace/files.ts";
import { expandInjects } from "../../host/workspace/mod.ts";
import { tieToWorkspace } from "../../host/judge/stages.ts";
import { checkAgentCommand, checkBoundary, checkSandboxPaths } from "./boundary.ts";
import { checkJudge } from "./judge.ts";
import { reachLines } from "./reach.ts";
import { type CheckReport, type Finding, Findings } from "./report.ts";
import { checkCalledPacks } from "../playbook/calls/local.ts";
import { throwawayRig } from "./throwaway.ts";
import { urlVariables } from "../../../dsl/plan/queries.ts";

export interface CheckOptions {
  /** Required parameters that are left out get stand-ins. */
  params?: Record<string, string>;
  /** The name of a `[variant.<name>]` in the manifest. */
  variant?: string;
  /** Load and validate, and open nothing else. */
  parseOnly?: boolean;
  /** Runs the pack's commands with no sandbox. */
  unconfined?: boolean;
  /** A deploy profile, to check the pack against. */
  profile?: string;
  /** The whole environment. Defaults to the process's. */
  env?: Record<string, string>;
  onFinding?(finding: Finding): void;
  signal?: AbortSignal;
}

type Context = CheckOptions & { env: Record<string, string>; found: Findings };

/** A broken pack is a report with problems, not an exception. */
export async function checkPack(path: string, options: CheckOptions = {}): Promise<CheckReport> {
  const found = new Findings(options.onFinding);
  const context = { ...options, env: options.env ?? Deno.env.toObject(), found };
  const pack = await found.attempt(() =>
    loadPack(path, { params: options.params, variant: options.variant, standIns: true })
  );
  if (!pack) return found.report();
  found.add("ok", describePack(pack));
  found.add("warning", ...pack.warnings);
  if (pack.workflow?.type === "custom") {
    found.add("warning", `a custom workflow runs in the loop only with --cap ${CUSTOM_CAPABILITY}`);
  }
  if (options.profile !== undefined) await checkCluster(pack, options.profile, found);
  if (options.parseOnly) return found.report();

  checkSandboxPaths(pack.manifest, context.env, found);
  using folder = temporaryDir("check");
  if (!await found.attempt(() => checkAgent(pack, folder.path, context))) return found.report();
  if (pack.workflow) {
    await found.attempt(() => checkCalledPacks(pack.workflow!, pack.manifest.packDir));
  }
  if (pack.lane === "playbook") await found.attempt(() => checkPlaybook(pack, context));
  if (await checkFiles(pack, found)) await found.attempt(() => checkTree(pack, context));
  options.signal?.throwIfAborted();
  return found.report();
}

function describePack({ lane, workflow }: Pack): string {
  const kind = { playbook: "a playbook", scored: "a scored loop", task: "a loop without a judge" };
  const graph = workflow ? ` of ${plural(workflow.tasks.length, "task")}` : "";
  return `the manifest loads: ${kind[lane]}${graph}`;
}

async function checkCluster(pack: Pack, profile: string, found: Findings): Promise<void> {
  const { checkProfile } = await import("../../remote/cluster/check.ts");
  const { problems, warnings } = await checkProfile(profile, pack);
  found.add("problem", ...problems);
  found.add("warning", ...warnings);
  if (problems.length === 0) found.add("ok", `the pack renders under the profile ${profile}`);
}

/** Throws if no sandbox can start, and otherwise gives true. */
async function checkAgent(pack: Pack, stateDir: string, context: Context): Promise<true> {
  const { manifest } = pack;
  const { env, found } = context;
  const overrides = context.unconfined ? UNCONFINED : {};
  await using resources = new AsyncDisposableStack();
  const processes = await openChildren(manifest, resources, { env, overrides, stateDir });
  found.add("ok", confinementText(manifest, chooseBackend(manifest.agent, overrides)));
  const settings = { stateDir, processes, env, inference: parseInference(env), overrides };
  const agent = openAgent(manifest, { ...settings, record() {} });
  resources.defer(() => agent.close());
  const turns = possibleTurns(pack);
  const { problems, warnings } = await agent.check(turns, { ceiling: true });
  found.add("problem", ...problems);
  found.add("warning", ...warnings);
  if (turns.length > 0 && problems.length === 0) found.add("ok", "the agent can start");
  return true;
}

function checkPlaybook({ manifest, workflow }: Pack, { env, found }: Context): void {
  found.add("ok", ...reachLines(manifest, env));
  const tasks = workflow!.tasks;
  found.add("warning", ...missingCapabilities(tasks, env), ...missingSettings(tasks, env));
}

/** Says whether the workspace is worth setting up. */
async function checkFiles({ manifest, lane }: Pack, found: Findings): Promise<boolean> {
  const { goal, goal_file } = manifest.agent;
  if (goal_file) {
    await found.attempt(() =>
      resolveGoal({ ...manifest, agent: { ...manifest.agent, goal: undefined } }, {})
    );
  } else if (lane !== "playbook" && !goal?.trim()) {
    found.add("warning", "[agent] has no goal, so each run needs --goal");
  }
  await found.attempt(() => readBrief(manifest));
  return await found.attempt(() => expandInjects(manifest)) !== undefined;
}

async function checkTree(
  { manifest, workflow }: Pack,
  { env, found, unconfined, signal }: Context,
): Promise<void> {
  const note = (message: string) => found.add("warning", message);
  const withheld = urlVariables(workflow);
  await using rig = await throwawayRig(manifest, { env, note, unconfined, withheld, signal });
  const { dir } = rig.workspace;
  found.add("ok", "the workspace sets up");
  checkAgentCommand(manifest, dir, found);
  if (!manifest.judge) return;
  checkBoundary(rig, found);
  await checkJudge(rig, found, { tie: tieToWorkspace(manifest, workflow), signal });
}
