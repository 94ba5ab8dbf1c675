// Settles what a run is to do, from its options, the run it resumes and the manifest.

import { resolve } from "node:path";
import { UserError } from "../../../dsl/errors.ts";
import type { LoopSettings } from "../../journal/loop_events.ts";
import type { Manifest } from "../../pack/manifest/mod.ts";
import { publishSettings } from "../publish/settings.ts";
import { readProse } from "../../pack/prose_file.ts";
import type { Strategy } from "../../../dsl/plan/types.ts";
import type { RunOptions } from "../../runtime/run/mod.ts";

const DEFAULT_ITERATIONS = 3;
const MAX_CANDIDATES = 64;

/** What a loop takes besides `RunOptions`. On a resume, what is left unset stays as it was. */
export interface ResearchOptions extends RunOptions {
  /** In all, not per resume. Defaults to 3, or to no limit under a cost or time ceiling. */
  iterations?: number;
  /** Candidates an iteration, proposed at once in private trees. */
  parallel?: number;
  /** Ends the run after this many iterations in a row without a keep. 0 is no limit. */
  patience?: number;
  /** False carries on after a solved candidate. */
  earlyStop?: boolean;
  /** These beat `[search]`. */
  strategy?: Strategy;
  objectives?: string[];
  /** Above 0, these beat `[search]`. */
  wide?: number;
  wideKeep?: number;
  /** These beat the manifest's, in this order. */
  goal?: string;
  goalFile?: string;
  /** The longest wait for an approval, in seconds. */
  maxParkSecs?: number;
  /** Only recorded. */
  namespace?: string;
  resultsBucket?: string;
  prRepo?: string;
  watchFeedback?: boolean;
  /** Runs the epilogue and opens pull requests even for a gain that is not confirmed. */
  force?: boolean;
}

export function resolveSettings(
  manifest: Manifest,
  options: ResearchOptions & { defaultCeiling?: boolean },
  earlier?: LoopSettings,
): LoopSettings {
  const bounded = (options.maxCost !== undefined && !options.defaultCeiling) ||
    options.maxSecs !== undefined;
  const usual = bounded ? undefined : DEFAULT_ITERATIONS;
  const { wide, wide_keep } = earlier ?? wideSettings(manifest, options);
  const settings = {
    goal: resolveGoal(manifest, options, earlier?.goal),
    iterations: options.iterations ?? (earlier ? earlier.iterations : usual),
    parallel: options.parallel ?? earlier?.parallel ?? 1,
    patience: (options.patience ?? earlier?.patience) || undefined,
    early_stop: options.earlyStop ?? earlier?.early_stop ?? true,
    wide,
    wide_keep,
    ...searchSettings(manifest, options, earlier),
    max_park_secs: options.maxParkSecs ?? earlier?.max_park_secs,
    ...publishSettings(options, earlier),
  };
  const { parallel } = settings;
  if (!(Number.isInteger(parallel) && parallel >= 1 && parallel <= MAX_CANDIDATES)) {
    throw new UserError(`--parallel must be from 1 to ${MAX_CANDIDATES}, not ${parallel}`);
  }
  if (!manifest.judge && parallel > 1) {
    throw new UserError("--parallel needs a [judge] to choose between the candidates");
  }
  return settings;
}

export function resolveGoal(
  { agent, packDir }: Manifest,
  { goal, goalFile }: ResearchOptions,
  earlier?: string,
): string {
  const text = goal ?? (goalFile && readProse(goalFile, "--goal-file")) ?? earlier ?? agent.goal ??
    (agent.goal_file && readProse(resolve(packDir, agent.goal_file), "[agent].goal_file"));
  if (text?.trim()) return text.trim();
  throw new UserError("a loop needs a goal; set [agent].goal or goal_file, or pass --goal");
}

function searchSettings(
  { search, judge, world }: Manifest,
  options: ResearchOptions,
  earlier?: LoopSettings,
): Pick<LoopSettings, "strategy" | "objectives"> {
  const { strategy = (earlier ?? search)?.strategy, objectives = (earlier ?? search)?.objectives } =
    options;
  if (strategy === "adaptive" && !judge) {
    throw new UserError("the adaptive strategy needs a [judge]");
  }
  if (strategy === "adaptive" && world.snapshot_cmd) {
    throw new UserError(
      "the adaptive strategy goes back to candidates that were not kept, and [world] has no " +
        "snapshot of those; use --strategy greedy",
    );
  }
  return {
    strategy: strategy === "greedy" ? undefined : strategy,
    objectives: objectives?.length ? objectives : undefined,
  };
}

function wideSettings(
  { search, judge }: Manifest,
  { wide, wideKeep = 1 }: ResearchOptions,
): Pick<LoopSettings, "wide" | "wide_keep"> {
  if (!wide) return { wide: search?.wide ?? 0, wide_keep: search?.policy_k ?? 1 };
  if (!judge) throw new UserError("--wide needs a [judge] to choose between the candidates");
  const approaches = search?.approaches.length ?? 0;
  if (approaches < wide) {
    throw new UserError(
      `--wide ${wide} needs ${wide} entries in [search].approaches, which has ${approaches}`,
    );
  }
  if (wideKeep < 1 || wideKeep > wide) {
    throw new UserError(`--wide-keep must be from 1 to --wide (${wide}), not ${wideKeep}`);
  }
  return { wide, wide_keep: wideKeep };
}
