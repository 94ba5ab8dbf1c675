// Where runs execute. The database says what should be running; an executor says what is.

import type { BackendName } from "../../engine/host/agents/mod.ts";
import type { Launch } from "../../engine/remote/cluster/render/types.ts";
import type { PackDescription } from "./pack_types.ts";

/** Time for setting up and for the last upload, on top of a job's own ceiling. */
export const MARGIN_SECS = 15 * 60;

export interface RunSpec extends Launch {
  runId: string;
  maxSecs: number;
}

export interface Execution {
  spec: RunSpec;
  /** The run's token, its history, and whatever else dispatch added. Treat all of it as secret. */
  env: Record<string, string>;
  description: PackDescription;
  /** No administrator has approved its pack, so it runs only confined, and inherits no keys. */
  unapproved?: boolean;
  /** The pack, as a gzipped tar. */
  pack(): Promise<Uint8Array>;
}

/** A ranking or scoping turn. Its process, `crucible serve turn`, asks the controller for the rest. */
export interface TurnExecution {
  id: string;
  kind: "text-rank" | "grounded-rank" | "scope";
  maxSecs: number;
  /** Where its agent runs. */
  backend: BackendName;
  sandboxImage?: string;
  /** Its token and its model's login. Treat all of it as secret. */
  env: Record<string, string>;
}

export type Observation =
  /** `waiting` says what it waits for, such as a node. */
  | { state: "live"; waiting?: string }
  /** It will not run again. `cause` explains a run whose journal has no ending. */
  | { state: "ended"; cause?: string; /** The cause came from outside the run. */ killed?: boolean }
  /** It has not started, or with `crash` it died and may carry on. It is started again. */
  | { state: "absent"; crash?: string };

/** Each method may be called again for the same run, also by a controller that has restarted. */
export interface Executor {
  /** What a launch names as its `dispatch_target`. */
  readonly target: string;
  /** Shared by the controllers that can see the same executions, and stable across restarts. */
  readonly holder: string;
  /** Where its runs reach the controller. */
  readonly controllerUrl: string;
  /**
   * Does not wait for the run, and never leaves it with two live executions. A UserError fails the
   * run with that message; anything else is tried again.
   */
  start(execution: Execution): Promise<void>;
  /** As `start`. The other methods take the turn's id as they take a run's. */
  startTurn(turn: TurnExecution): Promise<void>;
  observe(runId: string): Promise<Observation>;
  /** Asks the run to end, and keeps it from starting. `force` does not wait for its evidence. */
  stop(runId: string, options: { force: boolean }): Promise<void>;
  /**
   * The run will not execute again: has it send whatever the controller may lack. `link` gives the
   * variables that reach the controller. Resolves to false if some of it may still be missing.
   */
  collect?(
    runId: string,
    link: () => Promise<Record<string, string>>,
    signal: AbortSignal,
  ): Promise<boolean>;
  /** The run ended in a wait, and is to be started again. False until it can be. */
  wake(runId: string): Promise<boolean>;
  /** The run is booked, so what it held can go. */
  release(runId: string): Promise<void>;
  /** Background work of its own. Resolves once the controller shuts down. */
  watch?(): Promise<void>;
  /** Removes whatever `release` kept of runs that ended before this time. */
  sweep?(before: Date): Promise<void>;
}
