import { resolveSecrets, withSecrets } from "../../host/agents/mod.ts";
import { type Env, filterEnv } from "../../base/env.ts";
import { parseInference } from "../../base/inference/mod.ts";
import type { Manifest } from "../../pack/manifest/mod.ts";
import { redactor } from "../../base/process/mod.ts";
import { engineSecrets, taskEnvironment } from "./environment.ts";

/**
 * What a pack's commands inherit, and how their output is masked: not at all when there is no
 * secret. The variables in `withheld` are masked, and are passed on only as a declared secret.
 */
export function childSettings(
  manifest: Manifest,
  env: Env,
  withheld: string[] = [],
): { env: Env; redact?: (text: string) => string } {
  const inference = parseInference(env);
  const secrets = resolveSecrets(manifest, env);
  const hidden = withheld.flatMap((name) => env[name]?.trim() || []);
  const masked = [...secrets.values, ...engineSecrets(env, inference), ...hidden];
  const shared = filterEnv(env, (name) => !withheld.includes(name));
  return {
    env: taskEnvironment(withSecrets(shared, secrets), inference),
    redact: masked.length > 0 ? redactor(masked) : undefined,
  };
}
