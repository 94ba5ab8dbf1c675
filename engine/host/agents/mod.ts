// Agent turns. A harness says what to run and how to read its output; a backend says where it runs.

export { openAgent } from "./agent.ts";
export { resolveSecrets, withSecrets } from "./secrets.ts";
export { chooseBackend, isScripted, UNCONFINED } from "./settings.ts";
export type {
  Agent,
  AgentOverrides,
  BackendName,
  Findings,
  Scope,
  TurnRequest,
  TurnResult,
  TurnSettings,
} from "./types.ts";
