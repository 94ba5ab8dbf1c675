import type { CallTask } from "../../../dsl/plan/types.ts";
import type { Workspace } from "../../host/workspace/mod.ts";
import type { Job, Outcome } from "../executor/mod.ts";
import type { Agent } from "../../host/agents/mod.ts";
import type { DecisionBinding } from "../../base/inference/mod.ts";
import type { StepId } from "../../journal/events.ts";
import type { Journal } from "../../journal/log.ts";
import type { Manifest } from "../../pack/manifest/mod.ts";
import type { Processes } from "../../base/process/mod.ts";
import { join } from "node:path";
import { logPath } from "../../journal/paths.ts";
import { withFolder } from "../../base/files.ts";

/** What tasks use of the run they are part of. */
export interface Host {
  journal: Journal;
  processes: Processes;
  /** The engine's own environment, which holds what tasks must not see. */
  env: Record<string, string>;
  decision?: DecisionBinding;
  /** These are absent when a plan file runs without a pack. */
  manifest?: Manifest;
  stateDir?: string;
  agent?: Agent;
  workspace?: Workspace;
  /** Runs a call, and leaves its result's files in the folder `into`. */
  call?(task: CallTask, job: Job, into: string): Promise<Outcome>;
  /** Gets what a task prints: one or more whole lines, joined by line feeds. */
  onLines?(text: string, step: StepId): void;
}

/** Where the step's output is logged, with its folder made. */
export function prepareLogFile({ stateDir }: Host, id: StepId): string | undefined {
  return stateDir && withFolder(join(stateDir, logPath(id)));
}
