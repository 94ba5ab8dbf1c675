// What `check` and `verify` stand on: a run's child environment, without a run.

import { resolveSecrets, withSecrets } from "../agents/mod.ts";
import { parseInference } from "../inference/mod.ts";
import type { Manifest } from "../manifest/mod.ts";
import { Processes, redactor } from "../process/mod.ts";
import { engineSecrets, taskEnvironment } from "../run/mod.ts";
import type { Workspace } from "../workspace/mod.ts";

export interface Bench {
  manifest: Manifest;
  processes: Processes;
  workspace: Workspace;
  signal?: AbortSignal;
}

/** Children get what they would in a run, and secrets are masked alike. */
export function processesFor(
  manifest: Manifest,
  env: Record<string, string>,
  token: string = crypto.randomUUID(),
): Processes {
  const inference = parseInference(env);
  const secrets = resolveSecrets(manifest, env);
  return new Processes({
    env: taskEnvironment(withSecrets(env, secrets), inference),
    redact: redactor([...secrets.values, ...engineSecrets(env, inference)]),
    token,
  });
}
