import type { GitHub } from "../../../engine/remote/github/client.ts";
import type { TokenUse } from "../../../engine/base/github_token.ts";
import type { Controller } from "../../base/context.ts";

/** A longer rate limit fails the step, which is tried again later. */
const MAX_WAIT_MS = 5000;

/** Loaded late, so that a controller without the pipeline never pays for it. */
export async function githubOf({ config, signal }: Controller, use?: TokenUse): Promise<GitHub> {
  const { openGitHub } = await import("../../../engine/remote/github/client.ts");
  return openGitHub(config.env, { use, signal, maxWaitMs: MAX_WAIT_MS });
}
