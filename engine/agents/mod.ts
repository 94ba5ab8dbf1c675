// Agent turns. A harness says what to run and how to read its output; a backend says where it runs.

export { openAgent } from "./agent.ts";
export type { AgentEvent, Tokens } from "./events.ts";
export { resolveSecrets, type Secrets, withSecrets } from "./secrets.ts";
export type {
  Agent,
  AgentOptions,
  AgentOverrides,
  BackendName,
  Findings,
  TurnEnding,
  TurnRequest,
  TurnResult,
  TurnSettings,
} from "./types.ts";
