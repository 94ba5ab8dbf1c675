import { existsSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../../dsl/errors.ts";
import type { AgentOverrides } from "../../host/agents/mod.ts";
import { JOURNAL_FILE, readRun, type RunState } from "../../journal/mod.ts";
import type { RunOptions } from "./options.ts";
import { readStartRecord } from "./state_folder.ts";

/** The run to resume, and `options` with what they leave unset taken from it. */
export function recallRun<T extends RunOptions>(
  stateDir: string,
  options: T,
): { state: RunState; options: T } {
  if (!existsSync(join(stateDir, JOURNAL_FILE))) {
    throw new UserError(`there is no run to resume in ${stateDir}; start one without --resume`);
  }
  const state = readRun(stateDir);
  const start = state.start ?? readStartRecord(stateDir);
  const given = Object.entries(options.overrides ?? {}).filter(([, value]) => value !== undefined);
  return {
    state,
    options: {
      ...options,
      params: { ...start?.params, ...options.params },
      capabilities: [...start?.capabilities ?? [], ...options.capabilities ?? []],
      overrides: { ...start?.overrides, ...Object.fromEntries(given) } as AgentOverrides,
      // A run that has no ceiling does not get the default one now.
      maxCost: options.maxCost ??
        (start && ((state.start ? state.maxCost : start.max_cost) ?? Infinity)),
      maxSecs: options.maxSecs ?? (state.start ? state.maxSecs : start?.max_secs),
    },
  };
}
