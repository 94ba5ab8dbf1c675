export { historyMaxBytes, type HistoryRecord, historyRecord } from "./history.ts";
export { admitWithFiles } from "./pack_files.ts";
export { ASKED_FOR, planRerun } from "./rerun_plan.ts";
export type { PlaybookResult, TaskSummary } from "./result.ts";
export { runPlan } from "./run_plan.ts";
export { type PlaybookOptions, runPlaybook } from "./run_playbook.ts";
