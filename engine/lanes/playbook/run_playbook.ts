// A pack's graph, run once in its workspace.

import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { UserError } from "../../../dsl/errors.ts";
import { type AgentTask, type Plan, workflowIdentity } from "../../../dsl/plan/mod.ts";
import { urlVariables } from "../../../dsl/plan/queries.ts";
import { parentFolder, reportEnded } from "../../runtime/evidence/mod.ts";
import { buildGraph, type Graph, isPaid } from "../../runtime/executor/mod.ts";
import { parseInference } from "../../base/inference/mod.ts";
import {
  ARCHIVE_DIR,
  type PlanAdmitted,
  planOf,
  readRun,
  type RunState,
} from "../../journal/mod.ts";
import { loadPack, type Pack } from "../../pack/manifest/mod.ts";
import {
  availableCapabilities,
  openRun,
  recallRun,
  resolveStateDir,
  type Run,
  type RunOptions,
  settleCeiling,
} from "../../runtime/run/mod.ts";
import { prepareStateFolder } from "../../runtime/run/state_folder.ts";
import { WorkspaceRunner } from "../../runtime/tasks/mod.ts";
import { shortDigest } from "../../base/text/digest.ts";
import { resolveSecrets } from "../../host/agents/mod.ts";
import { explainDiskError } from "../../host/workspace/disk_errors.ts";
import { loadHistory } from "./history.ts";
import { missingSettings } from "./lacks.ts";
import { admitWithFiles } from "./pack_files.ts";
import { writePatches } from "../../journal/patches.ts";
import { checkCeilings, play, type PlaybookResult, playbookResult } from "./play.ts";
import { ASKED_FOR, planRerun } from "./rerun_plan.ts";
import { checkResumable, hasEnded, recover } from "./resume.ts";
import { type CalledOptions, checkCalledPacks } from "./calls/local.ts";
import { runCall } from "./calls/mod.ts";
import { LIMITS } from "../../../dsl/plan/limits.ts";
import { reuseParent } from "./reuse.ts";

export interface PlaybookOptions extends CalledOptions {
  /** Runs in place of the manifest's own graph. */
  plan?: Plan;
  /** The state folder or URL of a finished run, whose passed tasks are taken over at no cost. */
  rerunOf?: string;
  /** With `rerunOf`: tasks to run again although they passed. */
  from?: string[];
}

/**
 * Runs the playbook of the manifest at `path`. A task that fails makes the result invalid; only a
 * run that cannot start, or cannot record its work, throws.
 */
export async function runPlaybook(
  path: string,
  given: PlaybookOptions = {},
): Promise<PlaybookResult> {
  const stateDir = resolveStateDir({ packDir: resolve(path, "..") }, given.stateDir);
  const env = given.env ?? Deno.env.toObject();
  const woken = env.CRUCIBLE_POD_TOKEN && env.CRUCIBLE_RUN_WOKEN
    ? await import("./rebuild.ts")
    : undefined;
  const rebuilds = await woken?.fetchOwnRecord(stateDir, env);
  if (woken) given = { ...given, resume: true, rerunOf: undefined, from: undefined };
  if (given.rerunOf) prepareStateFolder(stateDir);
  const rerunOf = given.rerunOf && await parentFolder(given.rerunOf, stateDir, env);
  const parent = rerunOf === undefined ? undefined : readRun(rerunOf);
  const earlier = given.resume ? recallRun(stateDir, given) : undefined;
  const chosen = earlier?.options ?? { ...given, variant: given.variant ?? parent?.start?.variant };
  const pack = await loadPlaybook(path, chosen, parent);
  const graph = buildGraph(
    pack.plan,
    availableCapabilities(parseInference(env), chosen.capabilities),
  );
  const turns = runnableTurns(graph);
  const maxCost = chosen.maxCost ?? pack.plan.budgetUsd;
  const options = settleCeiling(
    { ...chosen, stateDir, rerunOf, params: pack.params, maxCost },
    {
      manifest: pack.manifest,
      takesTurns: turns.length > 0,
      calls: graph.order.some((task) => task.kind === "call" && isPaid(task)),
    },
  );
  const digest = shortDigest(
    JSON.stringify([pack.manifest.text, workflowIdentity(pack.plan), pack.plan.params]),
  );

  checkCeilings(pack.plan, { maxCost, maxSecs: options.maxSecs });
  // A malformed CRUCIBLE_HISTORY is refused before anything starts.
  loadHistory(pack.plan, env);
  if (earlier) {
    checkResumable(earlier.state, options, graph, digest);
    if (hasEnded(earlier.state, options)) {
      await reportEnded(stateDir, earlier.state, env);
      return playbookResult(earlier.state, stateDir);
    }
  }
  if (!earlier && !env.CRUCIBLE_POD_TOKEN) await checkCalledPacks(pack.plan, pack.manifest.packDir);
  const admitted = admitWithFiles(graph, pack.manifest, options);
  await using bridge = options.control &&
    (await import("../bridge.ts")).Bridge.listen(options.control);
  const withheld = options.called?.withheld ?? [];
  await using run = await openRun(pack, {
    ...options,
    turns,
    rebuilds,
    withheld,
    start: {
      lane: "playbook",
      pack_digest: digest,
      ...parent && rerunStart(parent, admitted, options),
    },
    startFrom: parent?.start?.base,
  });

  const start = (manifest: string, { called, ...child }: CalledOptions) => {
    const depth = (options.called?.depth ?? 1) + 1;
    if (depth > LIMITS.callDepth) {
      throw new UserError(`a chain of calls holds at most ${LIMITS.callDepth} runs`);
    }
    const { capabilities, overrides } = options;
    const secrets = resolveSecrets(pack.manifest, env).all.flatMap(({ sources }) => sources);
    return runPlaybook(manifest, {
      ...child,
      capabilities,
      overrides,
      called: {
        ...called!,
        depth,
        withheld: [...withheld, ...urlVariables(pack.plan), ...secrets],
      },
    });
  };
  try {
    if (rebuilds) await woken!.replayCommits(run);
    await prepare(run, admitted, options);
    for (const msg of missingSettings(graph.order, env)) run.journal.append({ kind: "note", msg });
    bridge?.serve(run);
    run.inbox.watch();
    await play(graph, {
      inbox: run.inbox,
      journal: run.journal,
      runner: new WorkspaceRunner({
        ...run,
        call: (task, job, into) => runCall(task, job, { run, into, start }),
      }, "playbook"),
      history: loadHistory(pack.plan, env, stateDir),
      beforeShutdown: () =>
        writePatches(
          run.stateDir,
          run.journal.state,
          (commits) => run.workspace.exportPatches(commits),
        ),
      signal: run.inbox.signal,
    });
  } catch (error) {
    throw explainDiskError(error, "record the run's work");
  }
  return playbookResult(run.journal.state, stateDir);
}

/** A rerun takes its parent's parameters for those it is not given. */
async function loadPlaybook(
  path: string,
  options: PlaybookOptions,
  parent?: RunState,
): Promise<Pack & { plan: Plan; params: Record<string, string> }> {
  const inherited = parent?.start?.params;
  const { params, variant, called } = options;
  const pack = await loadPack(path, { params, variant, inherited, precompiled: options.plan });
  if (called) pack.manifest.workspaceDir = called.workspaceDir;
  const plan = options.plan ?? pack.workflow;
  if (!plan) {
    throw new UserError(`${path} has no workflow; to run its loop: crucible --manifest ${path}`);
  }
  const operation = plan.tasks.find((task) => task.kind === "engine");
  if (!options.plan && (operation || plan.type === "autoresearch")) {
    throw new UserError(
      `${path} is a research loop, not a playbook; run it with: crucible --manifest ${path}`,
    );
  }
  const declared = Object.entries(inherited ?? {}).filter(([name]) =>
    Object.hasOwn(plan.params, name)
  );
  return { ...pack, plan, params: { ...Object.fromEntries(declared), ...options.params } };
}

function runnableTurns({ order, unrunnable, truncatedAt }: Graph): AgentTask[] {
  if (truncatedAt !== undefined) return [];
  return order.filter((task) => task.kind === "agent").filter(({ name }) => !unrunnable.has(name));
}

function rerunStart(
  parent: RunState,
  admitted: PlanAdmitted,
  { rerunOf, from = [], stateDir }: PlaybookOptions,
): { rerun_of: string; rerun_from: string[] } {
  const plan = planRerun(parent, admitted, new Map(from.map((task) => [task, ASKED_FOR])));
  const given = Deno.realPathSync(rerunOf!);
  const dir = Deno.statSync(given).isDirectory ? given : dirname(given);
  // The last run in this very folder is about to be archived.
  const isLast = existsSync(stateDir!) && dir === Deno.realPathSync(stateDir!);
  return {
    rerun_of: isLast ? join(dir, ARCHIVE_DIR, plan.parent) : dir,
    rerun_from: from,
  };
}

async function prepare(run: Run, admitted: PlanAdmitted, options: RunOptions): Promise<void> {
  const { journal, journal: { state } } = run;
  if (run.resumed) await recover(run, options);
  if (state.start!.rerun_of !== undefined && !state.rerun) await reuseParent(run, admitted);
  else if (!planOf(state)) journal.append(admitted);
}
