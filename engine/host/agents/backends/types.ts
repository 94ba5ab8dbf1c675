import type { Exit, RunOptions } from "../../../base/process/mod.ts";
import type { Harness, Launch, Place } from "../harnesses/types.ts";
import type { Meter } from "../meter.ts";

/** One turn, as a backend sees it. */
export interface Job {
  harness: Harness;
  /** The tree on this machine. The turn's changes end up here. */
  dir: string;
  sandbox?: string;
  /** Names the conversation's kept files. */
  conversationKey: string;
  /** What the pack and the task add to the environment. */
  env: Record<string, string>;
  /** Addresses that the turn must be able to reach. */
  urls: string[];
  /** For a backend that can read the turn's requests: each one to a model goes through this. */
  meter: Meter;
  launch(place: Place): Launch;
  /** Called by a backend whose turn works on a copy, with the way to bring `dir` up to date. */
  onCopy(sync: () => Promise<void>): void;
  log(text: string): void;
  /** For the harness's process. */
  supervision: Pick<RunOptions, "timeoutMs" | "logFile" | "onLine" | "signal">;
}

export interface Backend {
  /** Why turns cannot run here, each with its fix. */
  check(harness: Harness, sandbox?: string): Promise<string[]>;
  /** The address by which a turn reaches this one, where that differs. */
  reach?(url: string): string;
  /** A turn reaches its bound model through `Place.shield`, and not by itself. */
  shields?: boolean;
  /** Throws if it cannot run the turn: a `UserError` when trying again would not help. */
  run(job: Job): Promise<Exit>;
}
