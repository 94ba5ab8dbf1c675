import { trustedDocument } from "./committed.ts";
import { findGraph } from "./graph.ts";
import { manifestFrom } from "./load.ts";
import type { Lane, Pack, PackOptions } from "./types.ts";
import { unsupportedKeys } from "./unsupported.ts";

/** Loads a manifest with its graph, compiled for these parameters, and picks its lane. */
export async function loadPack(path: string, options: PackOptions = {}): Promise<Pack> {
  const warnings: string[] = [];
  const document = await trustedDocument(path, warnings);
  const manifest = await manifestFrom(document, path);
  warnings.push(...unsupportedKeys(manifest));
  const workflow = await findGraph({ path, manifest, document, warnings }, options);

  const isPlaybook = (workflow ?? manifest.workflow)?.type === "playbook";
  const lane: Lane = isPlaybook ? "playbook" : manifest.judge ? "scored" : "task";
  if (isPlaybook && !workflow) {
    const reason = "the playbook has no tasks; write a workflow.star beside the manifest, " +
      "or name a source with workflow.file";
    throw document.error({ path: ["workflow"], reason });
  }
  if (!isPlaybook && !manifest.repo && !manifest.composite && !manifest.workspace.setup_cmd) {
    const reason = 'a loop needs code to work on; add a [repo] table with path = "." or a url, ' +
      "or for a playbook write a workflow.star beside the manifest";
    throw document.error({ path: ["repo"], reason });
  }
  return { manifest, lane, workflow, warnings };
}
