export type Input = string | Uint8Array | ReadableStream<Uint8Array>;

export interface CaptureOptions {
  cwd: string;
  /** Added to the base environment. */
  env?: Record<string, string>;
  /** Leaves the base environment out. */
  clearEnv?: boolean;
  /** The only variables of the base environment that it gets. */
  inherit?: string[];
  /** Without it, stdin is closed. */
  stdin?: Input;
}

export interface RunOptions extends CaptureOptions {
  /** Counts time awake only. */
  timeoutMs?: number;
  /** Gets each line, redacted and without its line end. If it throws, the command is ended. */
  onLine?(line: string, stream: "stdout" | "stderr"): void;
  /** The same for all the lines of one read, joined by line feeds, which costs far less. */
  onLines?(text: string): void;
  /** Both streams are appended here, redacted, less the middle of what exceeds `maxLogBytes`. */
  logFile?: string;
  maxLogBytes?: number;
  /** How many characters of each stream `Exit` holds, where the usual tail is too little. */
  tailSize?: number;
  /** Lets servers that the command started outlive it, until `endLeftovers`. */
  keepBackground?: boolean;
  /**
   * For a command that runs the agent's code: its key or task, and the tree that it may write. Its
   * sandbox's temporary folders last until `keptBy` is disposed of.
   */
  subject?: { step: string; tree: string; keptBy?: DisposableStack };
  /** The words that start a sandbox around it. Their time is not the command's. */
  enclosure?: string[];
  signal?: AbortSignal;
}

export interface Exit {
  ending: "exited" | "timeout" | "aborted" | "spawn_failed";
  /** Zero only for a command that ended by itself and succeeded. */
  code: number;
  /** A bounded tail, which holds the last line whole. */
  stdout: string;
  /** A bounded tail. */
  stderr: string;
  /** Why a script could not run and how to mend it, or why the spawn failed. */
  hint?: string;
  /** What its sandbox refused, and what would allow it. */
  blocked?: string;
  /** After a sandbox: where a file that it wrote at `path` lies. Nothing if it cannot have. */
  locate?(path: string): string | undefined;
  /** From its start to its exit, less any time that the machine slept or Crucible was stopped. */
  durationMs: number;
  /** There was such a time, so a timing of this command is not to be trusted. */
  slept?: boolean;
}

export interface Running {
  /** Zero if nothing was started. */
  pid: number;
  exit: Promise<Exit>;
  stop(): Promise<Exit>;
}

/** A helper program's whole output, unredacted. */
export interface Captured {
  code: number;
  signal: Deno.Signal | null;
  stdout: Uint8Array;
  stderr: Uint8Array;
}
