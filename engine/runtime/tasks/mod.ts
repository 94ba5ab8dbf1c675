export { bareRunner } from "./bare_runner.ts";
export { declaredFields } from "./fields.ts";
export { prepareLogFile } from "./host.ts";
export { aborted, failed, passed, timedOut } from "./outcomes.ts";
export { takeTurn, transportOutcome, type Turn, turnRecord } from "./turn.ts";
export { type WorkspaceHost, WorkspaceRunner } from "./workspace_runner.ts";
