// What a run is called outside this machine.

import type { RunState } from "../../journal/mod.ts";
import { shortDigest } from "../../base/text/digest.ts";

const LONGEST_SLUG = 40;

/** Safe in a branch name and in an object key. A goal without Latin letters gets a digest. */
export function goalSlug(goal: string): string {
  const words = goal.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().match(/[a-z0-9]+/g);
  return words?.join("-").slice(0, LONGEST_SLUG).replace(/-$/, "") ??
    shortDigest(goal).slice(0, 12);
}

/**
 * `<YYYYMMDDTHHMMSSZ>-<goal-slug>-<8 hex>`, from the run's first start, so a resume keeps it. The
 * digits tell apart the runs of one goal that start in the same second, as a sweep's do.
 */
export function publishedRunId({ start, loop }: RunState): string {
  const time = new Date(start!.ts).toISOString().replace(/[-:]|\.\d+/g, "");
  return `${time}-${goalSlug(loop.start!.goal)}-${shortDigest(start!.run_id).slice(0, 8)}`;
}

export function branchName(goal: string, commit: string): string {
  return `autoresearch/${goalSlug(goal)}/${commit.slice(0, 12)}`;
}
