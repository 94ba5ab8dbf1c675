// What a run is called outside this machine.

import { digestOf } from "../executor/mod.ts";
import type { RunState } from "../journal/mod.ts";

const LONGEST_SLUG = 40;

/** Safe in a branch name and in an object key. A goal without Latin letters gets a digest. */
export function goalSlug(goal: string): string {
  const words = goal.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().match(/[a-z0-9]+/g);
  return words?.join("-").slice(0, LONGEST_SLUG).replace(/-$/, "") ?? digestOf(goal).slice(0, 12);
}

/** `<YYYYMMDDTHHMMSSZ>-<goal-slug>`, from the run's first start, so a resume keeps it. */
export function publishedRunId({ start, loop }: RunState): string {
  return `${start!.run_id.slice(0, 15)}Z-${goalSlug(loop.start!.goal)}`;
}

export function branchName(goal: string, commit: string): string {
  return `autoresearch/${goalSlug(goal)}/${commit.slice(0, 12)}`;
}
