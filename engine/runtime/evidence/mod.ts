// A run's side of the controller, the same for a local child and a pod. It is small, and loads the
// rest only for a run that has a controller.

import { join } from "node:path";
import type { Env } from "../../base/env.ts";
import type { RunState } from "../../journal/state.ts";
import type { Reporter } from "./reporter.ts";

/** Nothing, unless the environment names a controller and holds a token for it. */
export async function openReporter(
  stateDir: string,
  state: RunState,
  env: Env,
): Promise<Reporter | undefined> {
  if (!env.CRUCIBLE_CONTROLLER_URL || !env.CRUCIBLE_POD_TOKEN) return;
  return new (await import("./reporter.ts")).Reporter(stateDir, state, env);
}

/** For a run that ended, and died before its controller had everything. */
export async function reportEnded(stateDir: string, state: RunState, env: Env): Promise<void> {
  await (await openReporter(stateDir, state, env))?.[Symbol.asyncDispose]();
}

/** The state folder that `rerunOf` stands for. A URL's run is fetched into `stateDir` first. */
export async function parentFolder(rerunOf: string, stateDir: string, env: Env): Promise<string> {
  if (!/^https?:\/\//.test(rerunOf)) return rerunOf;
  const dir = join(stateDir, "rerun-parent");
  await (await import("./fetch.ts")).fetchRun(rerunOf, dir, env);
  return dir;
}
