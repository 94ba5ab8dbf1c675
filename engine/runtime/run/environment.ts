// What children inherit of the engine's environment, and what must never be shown.

import { own } from "../../../dsl/json.ts";
import { type Env, filterEnv } from "../../base/env.ts";
import { type Inference, parseInference } from "../../base/inference/mod.ts";
import { gitLogins, loginToken } from "../../host/workspace/git/logins.ts";
import {
  type AgentOverrides,
  chooseBackend,
  resolveSecrets,
  withSecrets,
} from "../../host/agents/mod.ts";
import { requireListedVariables } from "../../host/command_env.ts";
import type { Secret } from "../../host/agents/secrets.ts";
import type { Manifest } from "../../pack/manifest/mod.ts";
import { type Processes, redactor } from "../../base/process/mod.ts";
import { placeSecretFiles } from "../../host/agents/secret_files.ts";
import { openProcesses } from "../../host/confine/mod.ts";
import type { ConfineOptions } from "../../host/confine/confined.ts";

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
 * What commands inherit, and how their output is masked: not at all when there is no secret. The
 * variables in `withheld` are masked, and are passed on only as a declared secret. A bare plan has
 * no manifest.
 */
export function childSettings(
  manifest: Manifest | undefined,
  env: Env,
  withheld: string[] = [],
): { env: Env; declared: Secret[]; secrets: string[]; redact?: (text: string) => string } {
  const { agent, decision } = parseInference(env);
  const secrets = manifest ? resolveSecrets(manifest, env) : { all: [], values: [] };
  const hidden = [...ENGINE_SECRETS, agent?.key_env, decision?.key_env, ...withheld]
    .flatMap((name) => (name && own(env, name)?.trim()) || []);
  const masked = [...secrets.values, ...hidden, ...gitLogins(env).map(loginToken)];
  const shared = withSecrets(filterEnv(env, (name) => !withheld.includes(name)), secrets);
  const inherited = filterEnv(shared, (name) => !WITHHELD.test(name) && name !== decision?.key_env);
  if (manifest) requireListedVariables(manifest, inherited);
  return {
    declared: secrets.all,
    env: inherited,
    secrets: masked,
    redact: masked.length > 0 ? redactor(masked) : undefined,
  };
}

interface ChildOptions extends Pick<ConfineOptions, "env" | "stateDir" | "token" | "onBlocked"> {
  withheld?: string[];
  overrides?: AgentOverrides;
}

/** Where a pack's commands run, in a run or outside one. Its file secrets last as long as `resources`. */
export async function openChildren(
  manifest: Manifest,
  resources: AsyncDisposableStack,
  { env, withheld, overrides, ...options }: ChildOptions,
): Promise<Processes> {
  const settings = childSettings(manifest, env, withheld);
  resources.use(placeSecretFiles(settings.declared));
  const backend = chooseBackend(manifest.agent, overrides);
  return resources.use(await openProcesses(manifest, { ...options, ...settings, backend }));
}
