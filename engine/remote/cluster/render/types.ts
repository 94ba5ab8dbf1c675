// What the renderer takes. It reads no file and no network: equal inputs give equal objects.

import type { Lane } from "../../../journal/events.ts";
import type { BackendName, Manifest } from "../../../pack/manifest/mod.ts";

/** What a caller such as the controller adds to a pod. All of it is taken literally. */
export interface PodExtras {
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  env?: Record<string, string>;
  secretEnv?: { name: string; secret: string; key: string }[];
  /** Mounted at `path`, which is absolute. */
  secretFiles?: { path: string; secret: string; key: string }[];
  deadlineSeconds?: number;
}

export interface PodBasics extends PodExtras {
  /** The engine's image, pinned or not. */
  image: string;
  backend: BackendName;
  sandboxImage?: string;
  /** The manifest asks for a sandbox, and the pod is to stand in for it. */
  unconfined?: boolean;
}

export type PackSource =
  /** Already in the image, under the profile's `domains_root`. */
  | { kind: "image" }
  | { kind: "configmap"; name: string; archive: Uint8Array }
  /** A gzipped tar, fetched with `CRUCIBLE_POD_TOKEN` as its bearer token. */
  | { kind: "url"; url: string };

export interface AgentChoice {
  harness?: string;
  model?: string;
}

/**
 * What the engine is to do, under the names of its options. It holds no secret, so a local process
 * reads it from a file, and a pod from its arguments.
 */
export interface Launch extends AgentChoice {
  lane: Lane;
  params?: Record<string, string>;
  /** Dollars; zero is no limit. */
  maxCost?: number;
  maxSecs?: number;
  iterations?: number;
  parallel?: number;
  patience?: number;
  /** Where a loop opens its pull request, unless its manifest says. */
  prRepo?: string;
  capabilities?: string[];
  /** The id or the URL of a run on the controller, and the tasks to run again. */
  rerunOf?: string;
  from?: string[];
}

export interface RunSpec extends PodBasics {
  /** A DNS label that names the run's objects and its folders on the state claim. */
  name: string;
  /** `<name>-loop` unless given. */
  podName?: string;
  pack: { folder: string; manifestFile: string; source: PackSource };
  work: Launch;
  /** The pod ends where the run would wait, since a controller will start another. */
  noWait?: boolean;
  deploy?: Manifest["deploy"];
  /** Ports on which OpenShell sandboxes in other pods reach the broker and MCP servers. */
  toolPorts?: number[];
}

/** All that a manifest says about its pod. */
export interface PodNeeds
  extends Pick<RunSpec, "backend" | "sandboxImage" | "deploy" | "toolPorts"> {
  /** Secrets that tasks and agents must not find on the pod's disk. */
  brokerSecrets?: string[];
  /** The manifest names no backend, so `backend` is the one for a pod that is its own sandbox. */
  implied?: boolean;
}

export interface ScopeTurn {
  kind: "scope";
  /** Used in place of the issue. */
  goal?: string;
  tier?: string;
  gamingRefineRounds?: number;
  skipGamingReview?: boolean;
  authoritative?: boolean;
  /** Freezes the pack at this path in the repository, and drafts none. */
  packPath?: string;
}

export interface AssignedTurn extends PodBasics {
  /** The pod's, and a DNS label. */
  name: string;
  /** The label `crucible.io/work-kind`. */
  kind: string;
}

export interface TurnSpec extends PodBasics, AgentChoice {
  podName: string;
  issue: string;
  repoUrl: string;
  repoRef?: string;
  maxCost: number;
  turn: { kind: "rank" } | ScopeTurn;
}
