// The graph in whichever kind of file the user points at.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../dsl/errors.ts";
import { loopWorkflow } from "../../dsl/plan/default_loop.ts";
import { parseToml } from "../../dsl/plan/toml.ts";
import type { Plan } from "../../dsl/plan/types.ts";
import { compileFile, readPlanFile, readPlanText } from "./files.ts";

const MANIFEST_SECTIONS = ["agent", "workflow", "repo", "judge", "workspace", "composite"];

export interface GraphOptions {
  params?: Record<string, string>;
  /** Where a source's pack paths start. */
  packDir?: string;
  /** For a manifest: the variant to apply. */
  variant?: string;
  /** Whether the file is known to be a manifest. */
  isManifest?: boolean;
}

/**
 * Reads a source, a compiled plan, a manifest or a pack's folder. The graph is for looking at:
 * required parameters that were not supplied have stand-ins.
 */
export async function loadAnyGraph(
  path: string,
  { params, packDir, variant, isManifest }: GraphOptions = {},
): Promise<{ plan: Plan; warnings: string[] }> {
  if (existsSync(join(path, "crucible.toml"))) {
    return fromManifest(join(path, "crucible.toml"), { params, variant });
  }
  if (isManifest) return fromManifest(path, { params, variant });
  if (/\.star$/i.test(path)) {
    const warnings: string[] = [];
    const warn = (warning: string) => warnings.push(warning);
    const workflow = await compileFile(path, { packDir, params, standIns: true, warn });
    return { plan: loopWorkflow(workflow), warnings };
  }
  const text = readPlanText(path);
  const root = /\.toml$/i.test(path) ? parseToml(text, path) : {};
  if (!("task" in root) && MANIFEST_SECTIONS.some((key) => key in root)) {
    return fromManifest(path, { params, variant });
  }
  if (params) throw new UserError(`${path} is already compiled, so it takes no --param`);
  return { plan: loopWorkflow(await readPlanFile(path, text)), warnings: [] };
}

async function fromManifest(
  path: string,
  options: GraphOptions,
): Promise<{ plan: Plan; warnings: string[] }> {
  const { loadPack } = await import("./manifest/mod.ts");
  const { workflow, warnings } = await loadPack(path, { ...options, standIns: true });
  return { plan: loopWorkflow(workflow), warnings };
}
