import type { JsonObject } from "../../../../dsl/json.ts";
import type { Effort } from "../../../../dsl/plan/types.ts";
import type { Env } from "../../../base/env.ts";
import type { AgentBinding } from "../../../base/inference/mod.ts";
import type { Manifest } from "../../../pack/manifest/mod.ts";
import type { AgentEvent } from "../../../journal/agent_events.ts";
import type { Failure } from "../failure.ts";
import type { Access } from "../gateway.ts";
import type { Usage } from "../pricing.ts";
import type { Conversation } from "../sessions.ts";
import type { TurnRequest } from "../types.ts";

/** An MCP server over HTTP, and this turn's token for it. */
export interface McpServer {
  name: string;
  url: string;
  token: string;
}

/** Where a backend runs a turn. Paths are as the harness sees them. */
export interface Place {
  /** An empty folder outside the workspace, for `Launch.files`. */
  turnDir: string;
  /** A folder that lasts from one turn to the next, for a harness with no home of its own. */
  keptDir: string;
  /** The harness's environment, before `Launch.env`. */
  env: Env;
  root: boolean;
  /** Where its conversations are on this machine, if they can be read during the turn. */
  conversations?: string;
  /** Gives an address and a stand-in for a key, so that the turn never holds the real one. */
  shield?(real: Access): Access;
}

export interface Turn extends Place {
  request: TurnRequest;
  agent: Manifest["agent"];
  model?: string;
  effort: Effort;
  /** The id of the conversation to carry on. */
  resume?: string;
  /** Our own name for the conversation, for a harness that has no ids. */
  id: string;
  /** For the harness's own cap. Unset when its prices are not the ones that count. */
  budgetUsd?: number;
  binding?: AgentBinding;
  /** The value of the binding's key. */
  key?: string;
  servers: McpServer[];
  /** For a harness that talks with its program, and so learns things between its lines. */
  report: Report;
  /** The program has nothing more to do, and is ended unless it exits soon. */
  release(): void;
}

export interface Launch {
  argv: string[];
  env: Env;
  stdin?: string | ReadableStream<Uint8Array>;
  /** Written under `turnDir`. */
  files?: Record<string, string>;
  /** Symbolic links to make under `turnDir`, and their targets. */
  links?: Record<string, string>;
}

/** What a harness's output has said so far. Its decoder fills this in. */
export interface Report {
  /** The running totals of the conversation before this turn. */
  before: NonNullable<Conversation["totals"]>;
  emit(event: AgentEvent): void;
  /** By model call or by model: a key that is set again is counted once. */
  usage: Map<string, Usage>;
  /** Charges for `usage`, as is done anyway after each line. */
  tally(): void;
  id?: string;
  totals?: Conversation["totals"];
  text: string;
  /** The harness has said its last word. */
  finished: boolean;
  failure?: Failure;
}

export interface Harness {
  name: string;
  /** Its program, if that has another name. */
  program?: string;
  defaultModel?: string;
  launch(turn: Turn): Launch;
  /** Takes one JSON line of stdout. False if it is none of the harness's events. */
  decode(line: JsonObject, report: Report): boolean | void;
  /** For a harness whose files say more than its output. The result is called now and then. */
  watch?(conversations: string, report: Report, resume?: string): () => void;
  /** Absent for a script. */
  profile?: Profile;
}

/** The facts about a real harness that checks, sandboxes and the toolbox need. */
export interface Profile {
  install: string;
  /** Whether only it can tell which model this stands for, and it then reports the dollars. */
  pricesItself?(model?: string): boolean;
  /** It stops by itself at `Turn.budgetUsd`, and prices its calls only when the turn ends. */
  capsItself?: boolean;
  /** It may never say what it spent. */
  mayNotReport?: boolean;
  /** Whether it can honour this entry of `disallowed_tools`, and `allowed_tools` at all. */
  canDeny(tool: string): boolean;
  canAllow: boolean;
  /** Where it looks for skills, in the workspace. */
  skillsDir: string;
  files(env: Env): HarnessFiles;
  /** The variables it reads. A sandbox passes these on. */
  variables: RegExp;
  /** What keeps it from calling hosts that a sandbox would refuse. */
  offline?: Env;
  /** The variable that moves its login, with the lock on refreshing it, to another folder. */
  loginFolderVariable?: string;
  /** How to log in, or undefined if there is a login. */
  missingLogin(probe: LoginProbe): Promise<string | undefined> | string | undefined;
}

/** Where a harness keeps its own state. */
export interface HarnessFiles {
  /** The folder that holds its conversations. */
  conversations: string;
  logins: string[];
  settings: string[];
  /** Where its installer puts it, if that is among its state. */
  programs?: string[];
}

export interface LoginProbe {
  env: Env;
  agent: Manifest["agent"];
  /** Runs the harness with these arguments, and gives all that it printed. */
  ask(...args: string[]): Promise<string>;
}
