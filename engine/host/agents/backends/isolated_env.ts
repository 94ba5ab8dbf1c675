import { filterEnv } from "../../../base/env.ts";
import type { Harness } from "../harnesses/types.ts";
import type { AgentContext } from "../types.ts";

/** The host's variables that a harness needs in a sandbox: its keys and its own settings. */
export function harnessVariables(
  { manifest, secrets }: AgentContext,
  { name, profile }: Harness,
  host: Record<string, string>,
): Record<string, string> {
  const ownKey = name === "codex" && manifest.agent.codex.api_key_env;
  // A declared secret goes only where its declaration sends it.
  const declared = new Set(secrets.all.map(({ variable }) => variable));
  const isRead = (variable: string) => variable === ownKey || profile?.variables.test(variable);
  return filterEnv(host, (variable) => !declared.has(variable) && Boolean(isRead(variable)));
}
