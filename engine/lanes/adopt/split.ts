// Sorts a draft's keeps into groups that each gain on their own. A keep that does not stand alone
// joins the fewest earlier groups on top of which it merges, passes the tests and gains.

import type { Draft, Step } from "../../host/workspace/result/draft.ts";
import { onHead, type Search } from "./minimal.ts";
import type { Evidence } from "./prover.ts";

export interface Group {
  steps: Step[];
  /** Missing if its steps do not merge without the others. */
  draft?: Draft;
  /** Against the head. */
  evidence?: Evidence;
}

/** In the order of their first keeps. Some may show no gain. */
export async function split(search: Search, full: Draft): Promise<Group[]> {
  const { target, prover } = search;
  const draftFrom = (steps: Step[]) =>
    onHead(target, full.steps.filter((step) => steps.includes(step)));
  const groupOf = async (steps: Step[]): Promise<Group> => {
    const draft = await draftFrom(steps);
    return { steps, draft, evidence: draft && await prover.assess(draft) };
  };
  const gainsOn = async (groups: Group[], step: Step): Promise<boolean> => {
    const steps = groups.flatMap(({ steps }) => steps);
    const [before, after] = [await draftFrom(steps), await draftFrom([...steps, step])];
    if (!before || !after || await prover.fault(after, before)) return false;
    const pairs = prover.pairs("adds", before, after);
    const { finding, invalidSide } = await pairs.compare(prover.rule);
    return finding === "better" || invalidSide === "best" ||
      (await prover.objectivesIn(pairs)).some(({ verdict }) => verdict === "better");
  };

  let groups: Group[] = [];
  for (const step of full.steps) {
    const alone = await groupOf([step]);
    if (alone.evidence?.holds || groups.length === 0 || !await gainsOn(groups, step)) {
      groups.push(alone);
      continue;
    }
    let needed = groups;
    for (const group of groups) {
      const fewer = needed.filter((other) => other !== group);
      if (fewer.length > 0 && await gainsOn(fewer, step)) needed = fewer;
    }
    const joined = await groupOf([...needed.flatMap(({ steps }) => steps), step]);
    // A keep that spoils its group, as by breaking a guard, must not take the group's gain with it.
    if (!joined.evidence?.holds && needed.some(({ evidence }) => evidence?.holds)) {
      groups.push({ ...joined, steps: [step] });
      continue;
    }
    groups = groups.flatMap((it) => it === needed[0] ? joined : needed.includes(it) ? [] : it);
  }
  return groups;
}
