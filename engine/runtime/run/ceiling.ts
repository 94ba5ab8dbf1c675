// Which cost ceiling a run gets. A real model is never left without one unless someone says so.

import { UserError } from "../../../dsl/errors.ts";
import { isScripted } from "../../host/agents/mod.ts";
import type { Manifest } from "../../pack/manifest/mod.ts";
import type { RunOptions } from "./options.ts";

const DEFAULT_MAX_COST = 10;

/** `options` with `maxCost` as the journal holds it, where unset is no ceiling. Call it once. */
export function settleCeiling<T extends RunOptions>(
  options: T,
  { manifest, takesTurns }: { manifest: Manifest; takesTurns: boolean },
): T & { defaultCeiling?: boolean } {
  const { maxCost, overrides } = options;
  if (maxCost === undefined) {
    const paid = takesTurns && !isScripted(manifest.agent, overrides?.backend);
    return paid ? { ...options, maxCost: DEFAULT_MAX_COST, defaultCeiling: true } : options;
  }
  if (!(maxCost >= 0)) throw new UserError(`--max-cost must be dollars or none, not ${maxCost}`);
  return maxCost === 0 || maxCost === Infinity ? { ...options, maxCost: undefined } : options;
}
