// An evaluation: a command whose output says whether it passed, or has a score to hold to a limit.

import { isObject, numberOf, objectOf, own } from "../../../dsl/json.ts";
import type { EvaluateTask } from "../../../dsl/plan/mod.ts";
import type { Outcome } from "../executor/mod.ts";
import { failed, ownNote, passed } from "./outcomes.ts";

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
