// The tasks that read scores. An evaluation is a command whose output says whether it passed, or has
// a score to hold to a limit; `top_k` keeps the best of its inputs.

import { fieldOf, isObject, type Json, numberOf, objectOf, own } from "../../../dsl/json.ts";
import type { EvaluateTask, TopKTask } from "../../../dsl/plan/mod.ts";
import type { Job, Outcome } from "../executor/mod.ts";
import { failed, ownNote, passed } from "./outcomes.ts";
import { rowName } from "../../journal/events.ts";

export function judgeEvaluation(task: EvaluateTask, ran: Outcome): Outcome {
  if (ran.status !== "pass") return ran;
  const { output } = ran;
  if (!isObject(output)) return failed("an evaluation must print a JSON object", output);
  const claim = own(output, "pass");
  if (claim !== undefined && typeof claim !== "boolean") {
    return failed(`"pass" must be true or false`, output);
  }
  const number = numberOf(own(output, "score"));
  const score = Number.isFinite(number) ? number : undefined;
  const problem = claim === false
    ? ownNote(output) || `it reported "pass": false`
    : miss(task, score);
  const judged = objectOf([...Object.entries(output), ["pass", !problem]]);
  return { ...problem ? failed(problem, judged) : passed(judged), metric: score };
}

function miss({ threshold, direction }: EvaluateTask, score?: number): string | undefined {
  if (threshold === undefined) return;
  if (score === undefined) return `it has a threshold, but printed no finite "score"`;
  if (direction === "lower" ? score <= threshold : score >= threshold) return;
  const side = direction === "lower" ? "above" : "below";
  return `score ${score} is ${side} the threshold ${threshold}`;
}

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
