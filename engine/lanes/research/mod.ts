// The research loop: propose, apply, measure, then keep or restore.

export { admit } from "../../journal/control_ledger.ts";
export type { ResearchOptions } from "./settings.ts";
export { type ResearchResult, runResearch } from "./run.ts";
export { loopStanding, type Standing } from "../../journal/standing.ts";
