// What `check` and `verify` stand on: a run's workspace and children, without a run.

import type { Manifest } from "../../pack/manifest/mod.ts";
import type { Processes } from "../../base/process/mod.ts";
import type { Workspace } from "../../host/workspace/mod.ts";

export interface Bench {
  manifest: Manifest;
  processes: Processes;
  workspace: Workspace;
  signal?: AbortSignal;
}
