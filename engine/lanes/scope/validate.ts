// Brings the manifest's graph up to date, checks the pack, and draws the graph.

import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Findings } from "../../host/agents/mod.ts";
import { checkPack } from "../check/check.ts";
import { loadManifest, loadPack } from "../../pack/manifest/mod.ts";
import { replaceFile } from "../../host/workspace/files.ts";
import { PICTURE_FILE } from "./digest.ts";
import type { ScopeOptions } from "./types.ts";

/** A drafted pack brings its own, confined `check`. */
export async function validate(
  { packDir, env, overrides, signal }: ScopeOptions,
  check?: () => Promise<Findings>,
): Promise<Findings> {
  const path = join(packDir, "crucible.toml");
  await compileSibling(path, join(packDir, "workflow.star"));
  const unconfined = overrides?.backend === "local";
  const found = await (check ? check() : checkPack(path, { env, unconfined, signal }));
  if (found.problems.length === 0) await draw(path, join(packDir, PICTURE_FILE));
  return found;
}

async function draw(path: string, picture: string): Promise<void> {
  const { loopWorkflow } = await import("../../../dsl/plan/default_loop.ts");
  const { planPng } = await import("../../views/image/mod.ts");
  const { workflow } = await loadPack(path, { standIns: true });
  replaceFile(picture, await planPng(loopWorkflow(workflow)));
}

/** A manifest that names its source, and a source that needs values, are compiled for each run. */
async function compileSibling(path: string, source: string): Promise<void> {
  const { workflow, packDir } = await loadManifest(path);
  if (workflow?.file || !existsSync(source)) return;
  const { paramsSchema } = await import("../../../dsl/workflow/mod.ts");
  const { compileFile, readSource } = await import("../../pack/files.ts");
  const { writeWorkflowBlock } = await import("../../pack/generated_block.ts");
  const { required } = paramsSchema(readSource(source));
  if (Array.isArray(required) && required.length > 0) return;
  writeWorkflowBlock(path, await compileFile(source, { packDir }));
}
