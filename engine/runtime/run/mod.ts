export { settleCeiling } from "./ceiling.ts";
export { capabilitiesOf, engineSecrets, runLink, taskEnvironment } from "./environment.ts";
export { openRun, type Run } from "./open.ts";
export type { RunOptions } from "./options.ts";
export { recallRun } from "./recall.ts";
export { archivedRuns, stateDirOf } from "./state_folder.ts";
