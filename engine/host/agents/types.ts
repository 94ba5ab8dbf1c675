import type { Effort, HarnessName } from "../../../dsl/plan/types.ts";
import type { Inference } from "../../base/inference/mod.ts";
import type { EventBody } from "../../journal/events.ts";
import type { Manifest } from "../../pack/manifest/mod.ts";
import type { Processes } from "../../base/process/mod.ts";
import type { Tree } from "../workspace/mod.ts";
import type { AgentEvent } from "../../journal/agent_events.ts";
import type { Secrets } from "./secrets.ts";
import type { Conversation } from "./sessions.ts";

export type BackendName = Manifest["agent"]["backend"];

/** Command-line flags. They beat the manifest, and a task's own settings beat them. */
export interface AgentOverrides {
  harness?: HarnessName;
  /** One, or several with commas between. */
  model?: string;
  effort?: Effort;
  /** `unconfined` is the one that does what the manifest's would, without a sandbox. */
  backend?: BackendName | "unconfined";
  sandboxImage?: string;
  computeDriver?: string;
}

export interface AgentOptions {
  stateDir: string;
  processes: Processes;
  /** The engine's own environment, unfiltered. */
  env: Record<string, string>;
  inference: Inference;
  overrides?: AgentOverrides;
  /** Appends to the run's journal. */
  record(event: EventBody): void;
}

/** What every part of this folder needs to know about the run. */
export interface AgentContext extends AgentOptions {
  manifest: Manifest;
  backend: BackendName;
  secrets: Secrets;
}

export interface TurnSettings {
  harness?: HarnessName;
  model?: string;
  effort?: Effort;
  sandbox?: string;
}

/** What a loop's proposal may change, for a harness that has no tools to find that out. */
export interface Scope {
  /** The user named the files. */
  chosen: boolean;
  files(): Promise<string[]>;
  allows(path: string): boolean;
  /** The harness lists here the files that it makes. */
  added: string[];
}

export interface TurnRequest extends TurnSettings {
  prompt: string;
  tree: Tree;
  scope?: Scope;
  /** Becomes CRUCIBLE_TASK. */
  task: string;
  env?: Record<string, string>;
  /** `turn` is how many finished turns the journal holds for the session; 0 starts it. */
  session?: { name: string; turn: number };
  /** Makes this a repair turn, which carries on that turn's conversation. */
  follow?: TurnResult;
  /** Defaults to `[agent].timeout`. */
  timeoutMs?: number;
  /** What is left under the cost ceiling. */
  budgetUsd?: number;
  /** Asked before a model call, since other turns spend too, and the ceiling can be moved. */
  stopIfOverBudget?(): boolean;
  logFile?: string;
  onEvent(event: AgentEvent): void;
  /** Increments, as they become known. They add up to the turn's cost. */
  onSpend(usd: number): void;
  /** Lines of output that are no event. */
  onLine?(line: string): void;
  /** Ends the turn. One that has already given its final answer is left to exit, and is `done`. */
  signal: AbortSignal;
}

/** `transport` is worth another try. `fatal`, such as a bad key or a missing program, is not. */
export type TurnEnding = "done" | "error" | "transport" | "fatal" | "timeout" | "aborted";

export interface TurnResult {
  ending: TurnEnding;
  note: string;
  /** The final answer. */
  text: string;
  costUnknown: boolean;
  /** When a spent quota resets, in milliseconds since the epoch. */
  retryAt?: number;
  harness?: string;
  model?: string;
  /** What `follow` carries on. */
  conversation?: Conversation;
}

export interface Findings {
  problems: string[];
  warnings: string[];
}

export interface Agent {
  /** False when a script stands in for the model. A script may still report cost. */
  readonly paid: boolean;
  /** A proposal is one model call: it sees only its prompt and its files. */
  readonly toolless: boolean;
  /** A proposal cannot count on its session's earlier turns. */
  readonly mayForget: boolean;
  /** Those that share a loop's proposals. A turn that names no model gets the first. */
  readonly models: string[];
  /** Whether these turns can run: program, login, sandbox and, under a ceiling, a known price. */
  check(turns: TurnSettings[], options: { ceiling: boolean }): Promise<Findings>;
  /** Never throws for a failed turn. */
  turn(request: TurnRequest): Promise<TurnResult>;
  close(): Promise<void>;
}
