// What children inherit of the engine's environment, and what must never be shown.

import { own } from "../../../dsl/json.ts";
import { type Env, filterEnv } from "../../base/env.ts";
import { type Inference, parseInference } from "../../base/inference/mod.ts";
import { gitLogins, loginToken } from "../../host/workspace/git/logins.ts";
import { resolveSecrets, withSecrets } from "../../host/agents/mod.ts";
import { requireListedVariables } from "../../host/command_env.ts";
import type { Secret } from "../../host/agents/secrets.ts";
import type { Manifest } from "../../pack/manifest/mod.ts";
import { redactor } from "../../base/process/mod.ts";

const ENGINE_SECRETS = [
  "SLACK_WEBHOOK_URL",
  "REPORT_WEBHOOK_URL",
  "CRUCIBLE_POD_TOKEN",
  "AUTORESEARCH_PR_TOKEN",
  "CRUCIBLE_CONTROL_TOKEN",
  "CRUCIBLE_NOTIFY",
];
const WITHHELD_PATTERNS = [
  ...ENGINE_SECRETS,
  "CRUCIBLE_(INFERENCE|INFERENCE_KEY_AGENT|HISTORY|RUN_WOKEN|BOUND_SECRETS|GIT_LOGINS)",
  "TRACE(PARENT|STATE)",
  // Left by an outer run, these would pass for this one's.
  "CRUCIBLE_(TASK|INPUTS|PROMPT|AGENT_SESSION|BASELINE|BEST).*",
];
const WITHHELD = new RegExp(`^(${WITHHELD_PATTERNS.join("|")})$`);

export function taskEnvironment(env: Env, { decision }: Inference): Env {
  return filterEnv(env, (name) => !WITHHELD.test(name) && name !== decision?.key_env);
}

/** The values to mask, besides a pack's own secrets. */
export function engineSecrets(env: Env, { agent, decision }: Inference): string[] {
  return [...ENGINE_SECRETS, agent?.key_env, decision?.key_env]
    .flatMap((name) => (name && own(env, name)) || []).concat(gitLogins(env).map(loginToken));
}

/** The run's page on a controller, if it has one. */
export function runLink(
  { CRUCIBLE_UI_BASE_URL: base, CRUCIBLE_RUN_NAME: name }: Env,
): string | null {
  return base && name ? `${base.replace(/\/+$/, "")}/runs/${encodeURIComponent(name)}` : null;
}

/** What tasks may name in `needs`. Older plans call a decision model `systemone`. */
export function availableCapabilities(
  { decision }: Inference,
  granted: string[] = [],
): Set<string> {
  return new Set([...granted, ...decision ? ["decision", "systemone"] : []]);
}

/**
 * What a pack's commands inherit, and how their output is masked: not at all when there is no
 * secret. The variables in `withheld` are masked, and are passed on only as a declared secret.
 */
export function childSettings(
  manifest: Manifest,
  env: Env,
  withheld: string[] = [],
): { env: Env; declared: Secret[]; secrets: string[]; redact?: (text: string) => string } {
  const inference = parseInference(env);
  const secrets = resolveSecrets(manifest, env);
  const hidden = withheld.flatMap((name) => env[name]?.trim() || []);
  const masked = [...secrets.values, ...engineSecrets(env, inference), ...hidden];
  const shared = filterEnv(env, (name) => !withheld.includes(name));
  const inherited = taskEnvironment(withSecrets(shared, secrets), inference);
  requireListedVariables(manifest, inherited);
  return {
    declared: secrets.all,
    env: inherited,
    secrets: masked,
    redact: masked.length > 0 ? redactor(masked) : undefined,
  };
}
