// What a run is to publish. Every loop loads this file, so it imports nothing heavy.

import { parseRepo } from "../../remote/github/names.ts";
import type { LoopSettings } from "../../journal/loop_events.ts";
import type { Manifest } from "../../pack/manifest/mod.ts";
import { parseS3Prefix } from "../../remote/s3/uri.ts";

type Settings = Pick<LoopSettings, "results_bucket" | "pr_repo" | "watch_feedback">;

/** A mistyped destination is refused now, and not after the run. An empty one turns it off. */
export function publishSettings(
  given: { resultsBucket?: string; prRepo?: string; watchFeedback?: boolean },
  earlier: Settings = {},
): Settings {
  if (given.resultsBucket) parseS3Prefix(given.resultsBucket);
  if (given.prRepo) parseRepo(given.prRepo);
  return {
    results_bucket: (given.resultsBucket ?? earlier.results_bucket) || undefined,
    pr_repo: (given.prRepo ?? earlier.pr_repo) || undefined,
    watch_feedback: given.watchFeedback ?? earlier.watch_feedback,
  };
}

export function prRepos(
  { composite, components, publish }: Manifest,
  settings: Settings,
): string[] {
  const repos = composite
    ? components.map(({ pr_repo }) => pr_repo)
    : [publish.pr_repo ?? settings.pr_repo];
  return repos.filter((repo) => repo !== undefined);
}
