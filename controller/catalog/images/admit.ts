// Whether a pack's sandbox image has what the pack needs.

import type { Findings } from "../../../engine/host/agents/types.ts";
import { admitImage } from "../../../engine/remote/cluster/capabilities/mod.ts";
import type { Controller } from "../../base/context.ts";
import type { PackDescription } from "../../base/pack_types.ts";
import { currentCatalog, findImage } from "./catalog.ts";

/** `harness` replaces the pack's own. */
export async function imageFindings(
  controller: Controller,
  { agent, pod }: PackDescription,
  harness?: string,
): Promise<Findings> {
  const image = pod?.sandboxImage;
  if (!image || !agent) return { problems: [], warnings: [] };
  const { items, problems } = await currentCatalog(controller);
  if (items.length === 0 && problems.length === 0) {
    return { problems: [], warnings: [`${image} is not checked: the image catalog is empty`] };
  }
  const found = findImage({ items, problems }, image);
  const needs = { ...agent, harness: harness ?? agent.harness };
  const findings = admitImage(image, found?.capabilities ?? undefined, needs);
  if (found || findings.problems.length === 0) return findings;
  const unread = problems.map((problem) => ` (${problem})`).join("");
  const fix = "add its repository to the catalog, or set [agent].allow_unverified_image = true";
  return { problems: [`${image} is not in the image catalog${unread}; ${fix}`], warnings: [] };
}
