// What a run takes, and what it gets for the options that are left unset.

import { labelled } from "../../base/text/format.ts";
import { type AgentOverrides, chooseBackend, isScripted } from "../../host/agents/mod.ts";
import { UserError } from "../../../dsl/errors.ts";
import { recordedRun } from "../../journal/read.ts";
import type { Manifest } from "../../pack/manifest/mod.ts";
import type { EventListener, RunStarted, RunState, StepId } from "../../journal/mod.ts";
import { readStartRecord } from "./state_folder.ts";

/** What a run of either lane takes. On a resume, what is left unset stays as it was. */
export interface RunOptions {
  /** Values for the workflow's parameters, written as on a command line. */
  params?: Record<string, string>;
  /** The name of a `[variant.<name>]` in the manifest. */
  variant?: string;
  /** The cost ceiling, in US dollars. A real model gets 10 by default; `Infinity` is none. */
  maxCost?: number;
  /** The time ceiling, in seconds. */
  maxSecs?: number;
  /** What tasks may name in `needs`. */
  capabilities?: string[];
  /** These beat the manifest's `[agent]`; a task's own settings beat them. */
  overrides?: AgentOverrides;
  /** Defaults to `state` beside the manifest. */
  stateDir?: string;
  /** Carry on the run recorded in the state folder. */
  resume?: boolean;
  /** Set the workspace up again, after saving the previous result on a branch. */
  fresh?: boolean;
  /** Return with the outcome `waiting` in place of waiting for a quota or a person. */
  noWait?: boolean;
  /** Starts the control bridge. Any host but loopback needs `token`. */
  control?: { port: number; host?: string; token?: string };
  /** The whole environment. Defaults to the process's. */
  env?: Record<string, string>;
  /** Gets each event once it is journalled, with the state so far. If it throws, the run stops. */
  onEvent?: EventListener;
  /** Gets each line that a task prints. */
  onLine?(line: string, step: StepId): void;
  /** The same for lines that came together, joined by line feeds. Far cheaper for a large output. */
  onLines?(text: string, step: StepId): void;
  /** Ends running work and returns. The run can then be resumed. */
  signal?: AbortSignal;
}

export const DEFAULT_MAX_COST = 10;

/**
 * `options` with `maxCost` as the journal holds it, where unset is no ceiling. A real model is never
 * left without one unless someone says so. Call it once.
 */
export function settleCeiling<T extends RunOptions>(
  options: T,
  { manifest, takesTurns, calls }: { manifest: Manifest; takesTurns: boolean; calls?: boolean },
): T & { defaultCeiling?: boolean } {
  const { maxCost, overrides } = options;
  if (maxCost === undefined) {
    const paid = calls ||
      (takesTurns && !isScripted(manifest.agent, chooseBackend(manifest.agent, overrides)));
    return paid ? { ...options, maxCost: DEFAULT_MAX_COST, defaultCeiling: true } : options;
  }
  if (!(maxCost >= 0)) throw new UserError(`--max-cost must be dollars or none, not ${maxCost}`);
  return maxCost === 0 || maxCost === Infinity ? { ...options, maxCost: undefined } : options;
}

/** The run to resume, and `options` with what they leave unset taken from it. */
export function recallRun<T extends RunOptions>(
  stateDir: string,
  options: T,
): { state: RunState; start?: RunStarted; options: T } {
  const state = recordedRun(stateDir);
  if (!state) {
    throw new UserError(`there is no run to resume in ${stateDir}; start one without --resume`);
  }
  const start = state.start ?? readStartRecord(stateDir);
  if (start && options.variant !== undefined && options.variant !== start.variant) {
    const began = start.variant ? `with --variant ${start.variant}` : "without --variant";
    throw new UserError(`cannot resume: the run began ${began}`);
  }
  const given = Object.entries(options.overrides ?? {}).filter(([, value]) => value !== undefined);
  return {
    state,
    start,
    options: {
      ...options,
      params: { ...start?.params, ...options.params },
      variant: start?.variant,
      capabilities: [...start?.capabilities ?? [], ...options.capabilities ?? []],
      overrides: { ...start?.overrides, ...Object.fromEntries(given) } as AgentOverrides,
      // A run that has no ceiling does not get the default one now.
      maxCost: options.maxCost ??
        (start && ((state.start ? state.maxCost : start.max_cost) ?? Infinity)),
      maxSecs: options.maxSecs ?? (state.start ? state.maxSecs : start?.max_secs),
    },
  };
}

/** Hands a step's output to each hook that wants it, and to the log of a controller's run. */
export function outputListener(
  { onLine, onLines }: RunOptions,
  log?: { add(text: string): void },
): RunOptions["onLines"] {
  if (!onLine && !onLines && !log) return;
  return (text, step) => {
    log?.add(labelled(step.task, text));
    onLines?.(text, step);
    if (onLine) text.split("\n").forEach((line) => onLine(line, step));
  };
}
