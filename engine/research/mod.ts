// The research loop: propose, apply, measure, then keep or restore.

export { admit } from "./control/ledger.ts";
export type { ResearchOptions } from "./options.ts";
export { type ResearchResult, runResearch } from "./run.ts";
export { type Standing, standingOf } from "./standing.ts";
