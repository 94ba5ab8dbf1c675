import type { Access, Caller, Decision } from "./auth_types.ts";
import type { Changes } from "./changes.ts";
import type { Config } from "./config.ts";
import type { Executor } from "./executor_types.ts";
import type { Metrics } from "./metrics.ts";
import type { Database } from "./store/database.ts";

export type Log = (
  level: "info" | "warn" | "error",
  message: string,
  fields?: Record<string, unknown>,
) => void;

/** What every part of a running controller shares. */
export interface Controller {
  config: Config;
  db: Database;
  access: Access;
  /** The first is the default target. */
  executors: Executor[];
  changes: Changes;
  metrics: Metrics;
  log: Log;
  /** The origin of links that people follow. */
  url: string;
  /** Makes a command on this host an administrator. It is kept in the data folder. */
  operatorToken: string;
  /** Aborts when the controller shuts down. */
  signal: AbortSignal;
}

/** What an operation gets. */
export interface Context extends Controller {
  caller: Caller;
  operation?: CalledOperation;
  /** What let the request in. */
  decision?: Decision;
  /** Throws if the request would no longer be let in. A reply that goes on calls it as it goes. */
  recheck?(): Promise<unknown>;
  /** Of an operation with `upload`. It fails once it passes the limit. */
  body?: ReadableStream<Uint8Array>;
}

/** What the audit log needs to know of the operation that is being called. */
export interface CalledOperation {
  name: string;
  /** False if not even a refusal is logged. */
  audited: boolean;
  /** Set once its change is in the log. */
  isLogged?: boolean;
}
