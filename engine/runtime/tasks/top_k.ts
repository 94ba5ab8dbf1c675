import { fieldOf, type Json, numberOf } from "../../../dsl/json.ts";
import type { TopKTask } from "../../../dsl/plan/mod.ts";
import type { Job, Outcome } from "../executor/mod.ts";
import { rowName } from "../../journal/events.ts";
import { failed, passed } from "./outcomes.ts";

/** The best `k` inputs by `score`, ties by name. A mapped task's instances compete one by one. */
export function runTopK(task: TopKTask, { inputs, plan }: Job): Outcome {
  const entrants = Object.entries(inputs).flatMap(([node, input]): [string, Json][] => {
    const { keys, status } = plan.rows.get(node)!;
    if (!keys) return status === "skipped" ? [] : [[node, input]];
    return Object.entries(fieldOf(input, "outputs")!)
      .map(([key, output]) => [rowName({ node, key }), output]);
  });
  const scored = entrants.map(([task, output]) => ({
    task,
    score: numberOf(fieldOf(output, "score")) ?? NaN,
  }));
  const unscored = scored.find(({ score }) => !Number.isFinite(score));
  if (unscored) return failed(`${unscored.task} has no finite "score"`);
  const sign = task.direction === "lower" ? 1 : -1;
  scored.sort((a, b) => sign * (a.score - b.score) || (a.task < b.task ? -1 : 1));
  return passed({ kept: scored.slice(0, task.k) });
}
