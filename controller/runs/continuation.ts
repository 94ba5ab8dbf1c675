// A loop that goes on from what an ended one kept, as a run of its own with ceilings of its own.

import type { Controller } from "../base/context.ts";
import { invalid } from "../base/errors.ts";
import type { Playbook } from "../base/pack_types.ts";
import { runResult } from "./result/stored.ts";
import { findRun } from "./store.ts";
import { hasEnded, type Run } from "./types.ts";

export async function checkContinuation(
  controller: Controller,
  parent: Run,
  playbook: Playbook,
): Promise<void> {
  const refuse = (problem: string) =>
    invalid("rerun.of", `cannot continue ${parent.id}: ${problem}`);
  if (parent.playbook !== playbook.id) throw refuse(`it belongs to "${parent.playbook}"`);
  if (parent.lane === "playbook") throw refuse("it is a playbook's run; rerun it");
  if (!hasEnded(parent)) throw refuse(`it is still ${parent.status}`);
  const { unstored } = await runResult(controller, parent.id);
  if (unstored) throw refuse(`its result was not stored: ${unstored}`);
}

/** A continuation that ended before it had kept anything stands for the run that it continued. */
export async function latestWithResult(controller: Controller, run: Run): Promise<Run> {
  if (!run.rerun_of || !hasEnded(run)) return run;
  const { forms, unstored } = await runResult(controller, run.id);
  if (forms.length > 0 || unstored) return run;
  return await latestWithResult(controller, await findRun(controller.db, run.rerun_of));
}
