import type { Run } from "../../../controller/api/types.ts";
import type { Flow } from "../../../engine/views/flow/types.ts";
import type { Feed } from "./feed.ts";

/** What every part of a run's page is drawn from. */
export interface RunView {
  run: Run;
  flow: Flow;
  feed: Feed;
  /** Whether the reader may launch its playbook, and so rerun it. */
  mayLaunch?: boolean;
}
