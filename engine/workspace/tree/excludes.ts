/** Files through which the engine and a task talk to each other. */
export const ENGINE_FILES = [
  "RESULTS.md",
  "CANDIDATE.md",
  "ESCALATION.json",
  "PROVISIONING_PENDING.json",
  "PLAN_TASK_RESULT.json",
];

/** What is left out of commits and spared by a discard, unless the repository tracks it. */
export interface Excludes {
  /** Literal paths, which no `.gitignore` can override. */
  paths: string[];
  /** Ignore patterns that the repository came with. */
  patterns: string[];
  /** Tracked files that the engine overwrites. Commits keep the repository's version. */
  held: string[];
  /** Whether all of `inputs/` is the engine's to delete and rebuild. */
  rebuildsInputs?: boolean;
}

/** The ignore pattern for exactly this path. */
export function patternFor(path: string): string {
  return `/${path.replace(/[\\*?[ ]/g, "\\$&").replace(/[\r\n]/g, "?")}`;
}
