export { availableCapabilities, childSettings, openChildren, runLink } from "./environment.ts";
export { ceilingsMoved, openRun, recordCeilings, recordResume, type Run } from "./open.ts";
export { recallRun, type RunOptions, settleCeiling } from "./options.ts";
export { archivedRuns, resolveStateDir } from "./state_folder.ts";
export { type Inbox, INTERRUPTED, STOP_REQUESTED } from "./inbox.ts";
