// The loop's side of publishing. A run that publishes nothing does not load the code for it.

import { TOKEN_VARIABLES } from "../../base/github_token.ts";
import type { LoopSettings } from "../../journal/loop_events.ts";
import type { Manifest } from "../../pack/manifest/mod.ts";
import { prRepos } from "../publish/settings.ts";
import type { Loop } from "./context.ts";

/** A token that opens the run's pull requests is the engine's alone. */
export function publishingTokens(manifest: Manifest, settings: LoopSettings): string[] {
  return prRepos(manifest, settings).length > 0 ? TOKEN_VARIABLES : [];
}

export async function startPublishing(loop: Loop): Promise<void> {
  const { run, results, signal } = loop;
  const settings = loop.state.settings!;
  const asked = settings.results_bucket || settings.pr_repo || settings.watch_feedback;
  if (!asked && prRepos(run.manifest, settings).length === 0) return;
  const { Publisher } = await import("../publish/mod.ts");
  loop.publisher = new Publisher(run, results, signal);
  await loop.publisher.begin();
}
