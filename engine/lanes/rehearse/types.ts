import type { Json, JsonObject } from "../../../dsl/json.ts";
import type { Status } from "../../journal/events.ts";
import type { EventListener } from "../../journal/log.ts";

/** Outputs by task, `task[item]` or `task[round-N]`. For a route, answers by question. */
export type Stubs = Record<string, JsonObject>;

export interface RehearseOptions {
  /** Values for the workflow's parameters. A required one that is left out is made up. */
  params?: Record<string, string>;
  /** The stubs, or the path of a JSON file that holds them. */
  stubs?: Stubs | string;
  /** With more paths than this, only this many are sampled. */
  maxPaths?: number;
  /** For a `.star` file: where its pack paths start. Defaults to its own folder. */
  packDir?: string;
  /** Gets the events of every walk. Each walk begins with `plan_admitted`. */
  onEvent?: EventListener;
  /** Makes the call reject with the signal's reason. */
  signal?: AbortSignal;
}

/** One way through the graph. */
export interface RehearsedPath {
  /** The label by `route.question`, or by `route[item].question` where items differ. */
  answers: Record<string, string>;
  /** By reviewer: whether it accepted the work in the end, and in which round that was. */
  reviews: Record<string, { accepted: boolean; round: number }>;
  /** By the task that decides a `loop`: how many rounds that took. */
  rounds: Record<string, number>;
  valid: boolean;
  reason: string;
  /** The note of the required task that stopped the path. */
  note?: string;
  /** The tasks that started, in order. */
  ran: string[];
  /** By task, instance and round. */
  statuses: Record<string, Status>;
  /** The output of the workflow's `result` task, if it passed. */
  result?: Json;
}

/** `turns` is items × rounds × attempts × (1 + repairs). */
export interface TaskTurns {
  name: string;
  items: number;
  rounds: number;
  attempts: number;
  repairs: number;
  turns: number;
}

export interface Rehearsal {
  paths: RehearsedPath[];
  /** There are more paths than those listed. */
  sampled: boolean;
  /** Tasks that cannot run, whatever the other tasks answer. Stubs play no part in this. */
  unreachable: string[];
  /** Tasks that ran on no listed path, and are not known to be unreachable. */
  notReached: string[];
  /** The most agent turns that a run can take. Stubs play no part in this. */
  paidTurns: {
    most: number;
    /** False if it is only an upper bound, which no walked path came up to. */
    exact: boolean;
    /** In a research loop, the count is for one candidate and the epilogue. */
    per: "run" | "candidate";
    tasks: TaskTurns[];
  };
  warnings: string[];
}
