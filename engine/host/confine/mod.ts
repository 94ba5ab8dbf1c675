// Confinement: in a pack on the `sandbox` backend, turns and every command that runs the agent's
// code start in a sandbox. Callers only say, in `RunOptions.subject`, which commands those are.

import type { BackendName, Manifest } from "../../pack/manifest/mod.ts";
import { toolDirs, withTools } from "../../pack/libraries/cache.ts";
import { Processes } from "../../base/process/mod.ts";
import type { ConfineOptions } from "./confined.ts";

/** The children of a run. Throws, with the fix, if the pack is confined and no sandbox can start. */
export async function openProcesses(
  manifest: Manifest,
  options: ConfineOptions,
): Promise<Processes> {
  if (options.backend !== "sandbox") {
    const env = withTools(options.env, toolDirs(manifest, options.env));
    return new Processes({ ...options, env });
  }
  return await (await import("./confined.ts")).ConfinedProcesses.open(manifest, options);
}

/** What a run's header says of it. */
export function confinementText({ confine }: Manifest, backend: BackendName): string {
  if (backend === "openshell") return "turns run in OpenShell; commands run unconfined, as you";
  if (backend !== "sandbox") return "unconfined: the agent and its code have all of your rights";
  const except = confine.unconfined.length > 0 ? `, except ${confine.unconfined.join(", ")}` : "";
  return `confined: the agent and its code run in a sandbox${except}`;
}
