// A research run from its manifest to its result. It prints nothing: listen with `onEvent`.

import { UserError } from "../../../dsl/errors.ts";
import { TOKEN_VARIABLES } from "../../base/github_token.ts";
import { parseInference } from "../../base/inference/mod.ts";
import type { LoopSettings } from "../../journal/loop_events.ts";
import { emptyState, type RunState } from "../../journal/mod.ts";
import { loadPack, type Manifest, type Pack } from "../../pack/manifest/mod.ts";
import {
  availableCapabilities,
  INTERRUPTED,
  openRun,
  recallRun,
  resolveStateDir,
  type Run,
  settleCeiling,
} from "../../runtime/run/mod.ts";
import { plural } from "../../base/text/format.ts";
import { explainDiskError } from "../../host/workspace/disk_errors.ts";
import { rigFor } from "../../host/judge/calibrate.ts";
import { prRepos } from "../publish/settings.ts";
import { readPast } from "./agent/past.ts";
import { readBrief } from "./agent/prompt.ts";
import { ResultsFile } from "./agent/results_file.ts";
import type { Ending, Loop } from "./context.ts";
import { buildGraphs, possibleTurns } from "./graphs.ts";
import { runLoop } from "./head.ts";
import { judgeDigest } from "./identity.ts";
import { type ResearchOptions, resolveSettings } from "./settings.ts";
import { begin } from "./resume.ts";
import { runExitCode } from "../../journal/standing.ts";
import { World } from "./world.ts";
import { withWrapUp } from "./wrap_up.ts";

export interface ResearchResult extends Ending {
  /** What `crucible --manifest` exits with. */
  exitCode: number;
  /** The journal's fold: `state.loop` has the rows, the best and the holdout. */
  state: RunState;
  stateDir: string;
}

/** Throws a UserError if the run cannot start. Once it has, any ending is a result. */
export async function runResearch(
  manifestPath: string,
  given: ResearchOptions = {},
): Promise<ResearchResult> {
  const stateDir = resolveStateDir({ packDir: `${manifestPath}/..` }, given.stateDir);
  if (given.signal?.aborted) return { ...INTERRUPTED, exitCode: 1, state: emptyState(), stateDir };
  const { pack, options, earlier } = await prepare(manifestPath, stateDir, given);
  const { manifest } = pack;
  const settings = resolveSettings(manifest, options, earlier);
  const inference = parseInference(options.env ?? Deno.env.toObject());
  const graphs = buildGraphs(pack, availableCapabilities(inference, options.capabilities));
  const brief = readBrief(manifest);
  await using bridge = options.control &&
    (await import("../bridge.ts")).Bridge.listen(options.control);

  const start = { lane: pack.lane, loop: settings };
  const withheld = publishingTokens(manifest, settings);
  await using run = await openRun(pack, {
    ...options,
    turns: possibleTurns(pack),
    start,
    withheld,
  });
  const { signal } = run.inbox;
  const { state } = run.journal;
  const rig = await rigFor(run, state.start!.base);
  const continued = run.env.CRUCIBLE_POD_TOKEN && run.env.CRUCIBLE_CONTINUES;
  if (continued) await (await import("./carry_on.ts")).archiveEarlierRun(run, continued);
  const past = readPast(
    run.stateDir,
    settings.goal,
    manifest.judge && judgeDigest({ run, graphs }),
  );
  const loop: Loop = {
    run,
    options,
    graphs,
    brief,
    signal,
    state: state.loop,
    rig,
    world: new World(run, signal, () => rig.stage.workspaceMoved()),
    results: new ResultsFile(state.loop, past.rows),
    past,
    rowsAtStart: state.loop.rows.length,
    reopened: state.loop.current,
    diffs: new Map(),
  };
  try {
    await begin(loop, settings);
    warnOfLimits(run, settings);
    bridge?.serve(run);
    run.inbox.watch();
    await startPublishing(loop);
    const ending = await withWrapUp(loop, async () => {
      if (continued) {
        loop.carried = await (await import("./carry_on.ts")).carriedTree(loop, continued);
      }
      return await runLoop(loop);
    });
    return { ...ending, exitCode: runExitCode(state), state, stateDir };
  } catch (error) {
    throw explainDiskError(error, "record the run's work");
  }
}

async function prepare(
  path: string,
  stateDir: string,
  given: ResearchOptions,
): Promise<{ pack: Pack; options: ResearchOptions; earlier?: LoopSettings }> {
  const { state, start, options = given } = given.resume ? recallRun(stateDir, given) : {};
  if (start?.lane === "playbook") {
    throw new UserError(`the run in ${stateDir} is a playbook's, so a loop cannot resume it`);
  }
  if (!state && (given.env ?? Deno.env.toObject()).CRUCIBLE_RUN_WOKEN) {
    // Starting over would spend the ceiling a second time.
    throw new UserError("the workspace that it waited in is gone; continue it in a new run");
  }
  const pack = await loadPack(path, { params: options.params, variant: options.variant });
  if (pack.lane === "playbook") {
    throw new UserError(`${path} is a playbook, which runs once: use runPlaybook`);
  }
  const turns = { manifest: pack.manifest, takesTurns: possibleTurns(pack).length > 0 };
  const earlier = state?.loop.settings ?? start?.loop;
  return { pack, options: settleCeiling(options, turns), earlier };
}

function warnOfLimits({ agent, journal: { state }, note }: Run, settings: LoopSettings): void {
  const { iterations, patience } = settings;
  const endless = iterations === undefined && state.maxSecs === undefined;
  if (!agent.paid && endless && !patience && state.spent === 0) {
    note("only the cost ceiling ends this run, and a script is free unless it reports a cost");
  }
  if (patience !== undefined && patience > (iterations ?? Infinity)) {
    note(
      `--patience ${patience} cannot end a run of ${plural(iterations!, "iteration")}; raise ` +
        "--iterations, or give a ceiling in its place",
    );
  }
}

/** A token that opens the run's pull requests is the engine's alone. */
function publishingTokens(manifest: Manifest, settings: LoopSettings): string[] {
  return prRepos(manifest, settings).length > 0 ? TOKEN_VARIABLES : [];
}

/** A run that publishes nothing does not load the code for it. */
async function startPublishing(loop: Loop): Promise<void> {
  const { run, results, signal } = loop;
  const settings = loop.state.settings!;
  const asked = settings.results_bucket || settings.pr_repo || settings.watch_feedback;
  if (!asked && prRepos(run.manifest, settings).length === 0) return;
  const { Publisher } = await import("../publish/mod.ts");
  loop.publisher = new Publisher(run, results, signal);
  await loop.publisher.begin();
}
