// A run keeps its own copy of each file parameter, so that a resume and a rerun get the same bytes.

import { join } from "node:path";
import { paramFilePath } from "../../../dsl/plan/queries.ts";
import { replaceFile } from "../../host/workspace/files.ts";
import type { StagedFile } from "../../host/workspace/mod.ts";
import { PARAMS_DIR } from "../../journal/layout.ts";
import type { Pack } from "../../pack/manifest/mod.ts";

/** Gives the copies, and `params` with each path replaced by one to its copy. */
export function keepParamFiles(
  { paramFiles = new Map() }: Pack,
  stateDir: string,
  params: Record<string, string> = {},
): { paramFiles: StagedFile[]; params: Record<string, string> } {
  const recorded = new Map(Object.entries(params));
  const staged = [...paramFiles].map(([name, { bytes, ...facts }]) => {
    const path = join(stateDir, PARAMS_DIR, facts.digest.replace("sha256:", ""));
    replaceFile(path, bytes);
    if (!recorded.get(name)?.startsWith("data:")) {
      recorded.set(name, JSON.stringify({ path, ...facts }));
    }
    return { from: path, to: paramFilePath(name) };
  });
  return { paramFiles: staged, params: Object.fromEntries(recorded) };
}
