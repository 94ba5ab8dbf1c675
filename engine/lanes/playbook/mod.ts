export type { PlaybookResult } from "./play.ts";
export { runPlan } from "./run_plan.ts";
export { type PlaybookOptions, runPlaybook } from "./run_playbook.ts";
