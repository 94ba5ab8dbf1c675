export { capabilitiesOf, engineSecrets, runLink, taskEnvironment } from "./environment.ts";
export { openRun, type Run } from "./open.ts";
export { recallRun, type RunOptions, settleCeiling } from "./options.ts";
export { archivedRuns, stateDirOf } from "./state_folder.ts";
