export { admission, digestOf } from "./admission.ts";
export { MAX_ATTEMPTS } from "./attempt.ts";
export { type ExecuteOptions, executePlan } from "./driver.ts";
export { buildGraph, type Graph, isPaid } from "./graph.ts";
export type { ProducedFiles } from "./inputs.ts";
export { type Job, type Outcome, OVER_BUDGET, type Runner } from "./runner.ts";
export { rowsToReopen, type Verdict, verdictOf, warningsOf } from "./verdict.ts";
export { blocked } from "./steps.ts";
