// What `check` and `verify` stand on: a run's workspace and children, without a run.

import type { Manifest } from "../manifest/mod.ts";
import type { Processes } from "../process/mod.ts";
import type { Workspace } from "../workspace/mod.ts";

export interface Bench {
  manifest: Manifest;
  processes: Processes;
  workspace: Workspace;
  signal?: AbortSignal;
}
