import type { AgentOverrides } from "../../host/agents/mod.ts";
import type { StepId } from "../../journal/events.ts";
import type { EventListener } from "../../journal/log.ts";

/** What a run of either lane takes. On a resume, what is left unset stays as it was. */
export interface RunOptions {
  /** Values for the workflow's parameters, written as on a command line. */
  params?: Record<string, string>;
  /** The cost ceiling, in US dollars. A real model gets 10 by default; `Infinity` is none. */
  maxCost?: number;
  /** The time ceiling, in seconds. */
  maxSecs?: number;
  /** What tasks may name in `needs`. */
  capabilities?: string[];
  /** These beat the manifest's `[agent]`; a task's own settings beat them. */
  overrides?: AgentOverrides;
  /** Defaults to `state` beside the manifest. */
  stateDir?: string;
  /** Carry on the run recorded in the state folder. */
  resume?: boolean;
  /** Set the workspace up again, after saving the previous result on a branch. */
  fresh?: boolean;
  /** The whole environment. Defaults to the process's. */
  env?: Record<string, string>;
  /** Gets each event once it is journalled, with the state so far. If it throws, the run stops. */
  onEvent?: EventListener;
  /** Gets each line that a task prints. */
  onLine?(line: string, step: StepId): void;
  /** Ends running work and returns. The run can then be resumed. */
  signal?: AbortSignal;
}
