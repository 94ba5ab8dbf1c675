export { admission } from "./admission.ts";
export { MAX_ATTEMPTS } from "./attempt.ts";
export { overBudget } from "./budget.ts";
export { type ExecuteOptions, executePlan } from "./driver.ts";
export { buildGraph, type Graph, isPaid } from "./graph.ts";
export { type Job, type Outcome, OVER_BUDGET, type Runner } from "./runner.ts";
export { planVerdict, rowsToReopen } from "./verdict.ts";
export { blocked, sumRows } from "./steps.ts";
