// A result is what all the runs in a workspace kept, so each of their holdouts has a say in it.

import { emptyState, recordedRun } from "../../journal/mod.ts";
import { holdoutDoubt } from "../../journal/standing.ts";
import { archivedRuns } from "../../runtime/run/state_folder.ts";

/** Why the result in a state folder must not be taken as it is. `commits` are those it holds. */
export function doubtAboutResult(stateDir: string, commits: Set<string>): string | undefined {
  const runs = [stateDir, ...archivedRuns(stateDir).reverse()];
  for (const dir of runs) {
    const { loop } = recordedRun(dir) ?? emptyState();
    for (const segment of loop.segments) {
      const isPart = dir === stateDir || segment.keeps.some(({ commit }) => commits.has(commit!));
      const doubt = isPart && holdoutDoubt(loop, segment);
      if (doubt) return dir === stateDir ? doubt : `in an earlier run that it builds on, ${doubt}`;
    }
  }
}
