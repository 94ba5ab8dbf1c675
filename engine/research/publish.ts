// Where a run's results leave the machine. Best effort: nothing here may change how the run ends.

import type { Ending, Loop } from "./context.ts";

/** After each iteration's decisions. */
export function publishProgress(_loop: Loop): Promise<void> {
  return Promise.resolve();
}

/** After `summary` and before `shutdown`, on every ending but an error. */
export function publishResult({ run, options }: Loop, _ending: Ending): Promise<void> {
  if (options.resultsBucket || options.prRepo || run.manifest.publish.pr_repo) {
    run.note("this version cannot publish a run; `crucible adopt` brings the result home");
  }
  return Promise.resolve();
}
