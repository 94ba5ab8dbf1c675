// What one sandbox is asked to be.

import type { Blocked } from "../../journal/blocked.ts";
import type { Occupant } from "./caches.ts";
import type { Target } from "./hosts.ts";
import type { Mount } from "./mount.ts";
import type { Platform } from "./platform.ts";

/** These may reach the package registries. */
export const SET_UP = ["prepare_cmd", "build_cmd"];

/** One sandbox, as far as it differs from the others. */
export interface Cell {
  occupant: Occupant;
  /** The key of the manifest, or the task, that it runs. */
  step: string;
  tree: string;
  /** Shell text whose words may name files and variables. */
  command: string;
  mounts: Mount[];
  /** Besides the manifest's. Null cuts it off from all. */
  hosts: string[] | null;
  /** The engine's own servers, and the doors to them that are open already. */
  servers?: Target[];
  doors?: number[];
  /** Whose loopback it joins, if not the run's. */
  platform?: Platform;
  onBlocked?(blocked: Blocked): void;
}
