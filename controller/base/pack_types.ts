import type { JsonObject } from "../../dsl/json.ts";
import type { ImageNeeds } from "../../engine/remote/cluster/capabilities/mod.ts";
import type { PodNeeds } from "../../engine/remote/cluster/render/types.ts";
import type { Lane, PlanAdmitted } from "../../engine/journal/events.ts";
import type { Principal } from "./auth_types.ts";

/** What a pack is, once it has been compiled for some parameters. */
export interface PackDescription {
  lane: Lane;
  /** The parameters, as JSON Schema. */
  schema: JsonObject;
  /** Null for a research loop with the default graph. */
  graph: PlanAdmitted | null;
  /** The task with the longest timeout. */
  slowest?: { task: string; secs: number };
  /** The manifest's `[[secret]]` entries. */
  secrets: { name: string; env?: string; path?: string }[];
  backend: string;
  /** These two are absent from a pack that an older controller stored. */
  agent?: ImageNeeds & { callsModel: boolean };
  pod?: PodNeeds;
  /** So are these: what `plan exposure` prints, and each way in which it leaves confinement. */
  exposure?: object;
  unconfined?: string[];
  /** The manifest's `[dispatch].target`. */
  target?: string;
  warnings: string[];
  files: { path: string; size: number }[];
}

export type PackSource =
  | { kind: "git"; repo: string; ref?: string; path?: string; rev: string }
  /** Proposed for a repository that has no pack. */
  | { kind: "optimize"; repo: string; rev: string }
  | { kind: "upload" }
  | { kind: "example"; name: string };

/** A registered pack of either lane. */
export interface Playbook {
  id: string;
  description: string;
  owner: Principal;
  source: PackSource;
  pack_digest: string;
  lane: Lane;
  schema_digest: string;
  /** Its pack leaves confinement, and cannot be launched until an administrator approves it. */
  awaits_approval: boolean;
  created_at: string;
  updated_at: string;
}

export interface PackApproval {
  /** Null for a pack from the time when only administrators registered any. */
  approved_by: Principal | null;
  approved_at: string;
}
