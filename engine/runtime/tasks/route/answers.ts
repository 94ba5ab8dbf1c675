// From a distribution over a question's labels to the answer that a run records.

import { type JsonObject, objectOf } from "../../../../dsl/json.ts";
import { type Option, type Question, UNCERTAIN } from "../../../../dsl/plan/mod.ts";

/** A question with the options it has in this decision. */
export interface Asked {
  question: Question;
  options: Option[];
}

/** Probability by label, in declared order. Empty when the question was not answered. */
export type Distribution = Map<string, number>;

/** Fails the decision, with no retry. */
export class BadDecision extends Error {}

export function recordAnswer(
  { question, options }: Asked,
  distribution: Distribution,
  model?: { minConfidence: number; scoreAskedAs: string },
): JsonObject {
  const confidence = Math.max(0, ...distribution.values());
  const top = distribution.entries().find(([, probability]) => probability === confidence)?.[0];
  const sure = confidence >= (model?.minConfidence ?? 0);
  const label = top !== undefined && sure ? top : UNCERTAIN;
  const answer: JsonObject = { label, confidence, probabilities: objectOf(distribution) };
  if (question.type === "score") {
    if (label !== UNCERTAIN) answer.score = expectedPosition(options, distribution);
    if (model) answer.asked_as = model.scoreAskedAs;
  }
  if (question.type === "dynamic_choice") answer.options = options.map((option) => ({ ...option }));
  return answer;
}

/** The probabilities need not add up to 1, so the mean is weighted by their sum. */
function expectedPosition(levels: Option[], distribution: Distribution): number {
  const weights = levels.map(({ label }) => distribution.get(label) ?? 0);
  const weighted = weights.reduce((sum, weight, index) => sum + weight * index, 0);
  return tidy(weighted / (levels.length - 1) / weights.reduce((sum, weight) => sum + weight));
}

/** Drops the noise of binary fractions: 1 - 0.9 is 0.1. */
export function tidy(probability: number): number {
  return Math.round(probability * 1e12) / 1e12;
}
