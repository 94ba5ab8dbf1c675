// What the operations that read a run's evidence share.

import * as z from "zod";
import type { RunState } from "../../../../engine/journal/state.ts";
import type { Context } from "../../../base/context.ts";
import { ApiError } from "../../../base/errors.ts";
import { foldRun } from "../../../runs/evidence/journal.ts";
import { findRun } from "../../../runs/store.ts";
import type { Run } from "../../../runs/types.ts";
import { BY_ID } from "../support.ts";

export const inPlan = BY_ID.extend({
  iter: z.int().min(0).default(0).describe("in a research loop: the iteration"),
  candidate: z.int().min(-1).default(0).describe("in a research loop: the candidate"),
});

export async function withEvidence({ db }: Context, id: string): Promise<Run> {
  const run = await findRun(db, id);
  if (run.evidence_expired) throw new ApiError(410, `the evidence of the run ${id} has expired`);
  return run;
}

export async function foldEvidence(context: Context, id: string): Promise<RunState> {
  await withEvidence(context, id);
  return await foldRun(context.db, id);
}
