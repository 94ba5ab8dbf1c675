import { normalize } from "node:path";
import type { Manifest } from "../../../pack/manifest/mod.ts";

export const RESULT_FILE = "PLAN_TASK_RESULT.json";

/** Marks a folder of skills that the engine lends to a turn. */
export const TOOLBOX_MARK = ".crucible-toolbox";

/** Files through which the engine and a task talk to each other. */
export const ENGINE_FILES = [
  "RESULTS.md",
  "CANDIDATE.md",
  "CRUCIBLE_NOTES.md",
  "CRUCIBLE_IDEAS.diff",
  "ESCALATION.json",
  "PROVISIONING_PENDING.json",
  RESULT_FILE,
];

/** What is left out of commits and spared by a discard, unless the repository tracks it. */
export interface Excludes {
  /** Literal paths, which no `.gitignore` can override. */
  paths: string[];
  /** Tracked files that the engine overwrites. Commits keep the repository's version. */
  held: string[];
}

/** The ignore pattern for exactly this path. */
export function patternFor(path: string): string {
  return `/${path.replace(/[\\*?[ ]/g, "\\$&").replace(/[\r\n]/g, "?")}`;
}

/** A path as `Excludes.paths` holds it. */
export function plainPath(path: string): string {
  return normalize(path).replace(/\/$/, "");
}

/** What a pack keeps from one turn to the next without committing it. */
export function carriedPaths({ workspace }: Manifest): string[] {
  return [...workspace.carry_forward, ...workspace.artifact.map(({ path }) => path)].map(plainPath);
}
