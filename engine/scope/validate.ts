// Brings the manifest's graph up to date, checks the pack, and draws the graph.

import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Findings } from "../agents/mod.ts";
import { checkPack } from "../check/check.ts";
import { loadManifest } from "../manifest/mod.ts";
import type { ScopeOptions } from "./types.ts";

/** A drafted pack brings its own, confined `check`. */
export async function validate(
  { packDir, env, signal }: ScopeOptions,
  check?: () => Promise<Findings>,
): Promise<Findings> {
  const path = join(packDir, "crucible.toml");
  await compileSibling(path, join(packDir, "workflow.star"));
  const found = await (check ? check() : checkPack(path, { env, signal }));
  return found;
}

/** A manifest that names its source, and a source that needs values, are compiled for each run. */
async function compileSibling(path: string, source: string): Promise<void> {
  const { workflow, packDir } = await loadManifest(path);
  if (workflow?.file || !existsSync(source)) return;
  const { paramsSchema } = await import("../../dsl/workflow/mod.ts");
  const { compileFile, readSource } = await import("../pack/files.ts");
  const { writeWorkflowBlock } = await import("../pack/generated_block.ts");
  const { required } = paramsSchema(readSource(source));
  if (Array.isArray(required) && required.length > 0) return;
  writeWorkflowBlock(path, await compileFile(source, { packDir }));
}
