// What a pack's own commands see of the environment: all of it in edition 1, and in edition 2 only
// what the pack lists.

import { UserError } from "../../dsl/errors.ts";
import type { Env } from "../base/env.ts";
import type { Processes } from "../base/process/mod.ts";
import { ALWAYS_PASSED, ENV_TABLES, type EnvTable } from "../pack/manifest/rules/edition.ts";
import type { Manifest } from "../pack/manifest/mod.ts";
import { resolveSecrets } from "./agents/secrets.ts";

/** For the option `inherit`. Nothing in edition 1. */
export function inheritedBy(
  { manifest, processes }: { manifest?: Manifest; processes: Processes },
  table: EnvTable,
): string[] | undefined {
  if (manifest?.edition !== 2) return;
  return [
    ...ALWAYS_PASSED,
    ...manifest[table]?.env?.map((entry) => entry.replace("?", "")) ?? [],
    ...resolveSecrets(manifest, processes.env).all.map(({ variable }) => variable),
  ];
}

export function requireListedVariables(manifest: Manifest, env: Env): void {
  for (const table of ENV_TABLES) {
    const unset = manifest[table]?.env?.find((it) => !it.endsWith("?") && !Object.hasOwn(env, it));
    if (unset === undefined) continue;
    throw new UserError(`[${table}].env needs ${unset}; set it, or list it as "${unset}?"`);
  }
}

/** For a pack that names no edition, and whose commands would get a credential by that alone. */
export function inheritanceWarning(manifest: Manifest, env: Env): string | undefined {
  if (manifest.edition !== undefined) return;
  const declared = resolveSecrets(manifest, env).all.map(({ variable }) => variable);
  const [example] = Object.keys(env).sort()
    .filter((name) => /(_KEY|TOKEN|SECRET|PASSWORD)$/.test(name) && !declared.includes(name));
  return example &&
    `commands inherit the whole environment, ${example} included; \`crucible migrate\` limits ` +
      "that, and edition = 1 says it is meant";
}
