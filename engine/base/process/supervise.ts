// One child from spawn to settlement: wait for the leader, end its group, drain the pipes briefly,
// then stop reading. A pipe that stays open never holds up the run.

import { asleepMs, awakeNow, awakeTimer } from "../awake.ts";
import { endMarked, mayHaveLeft, sendSignal } from "./leftovers.ts";
import { CappedLog, LineBlocks, Tail } from "./output.ts";
import type { Exit, Input, RunOptions } from "./types.ts";

/** From SIGTERM to SIGKILL. */
const GRACE_MS = 2000;
const DRAIN_MS = 200;
const CHUNK_BYTES = 64 * 1024;
const TAIL_SIZE = { stdout: 1024 * 1024, stderr: 64 * 1024 };

interface Supervision extends RunOptions {
  redact(text: string): string;
  /** Text in the environment of this child and its descendants alone. */
  mark: string;
}

/**
 * A command in a sandbox says that it is ready with a zero byte on stderr, and starts when it gets a
 * line. So its time is its own, and nothing that it prints can shorten it.
 */
export function gated(enclosure: string[], argv: string[], { stdin }: RunOptions): string[] {
  const gate = `printf '\\0' >&2; read -r _; exec "$@"${stdin === undefined ? " </dev/null" : ""}`;
  return [...enclosure, "/bin/sh", "-c", gate, "sh", ...argv];
}

export function feed(child: Deno.ChildProcess, ...parts: Input[]): void {
  const writer = child.stdin.getWriter();
  const write = async () => {
    for (const part of parts) {
      if (part instanceof ReadableStream) {
        for await (const bytes of part) await writer.write(bytes);
      } else await writer.write(typeof part === "string" ? new TextEncoder().encode(part) : part);
    }
    await writer.close();
  };
  // A child is free to exit without reading its input.
  write().catch(() => {});
}

export async function supervise(child: Deno.ChildProcess, options: Supervision): Promise<Exit> {
  const asleep = asleepMs();
  let [began, started] = [awakeNow(), !options.enclosure];
  const onReady = started ? undefined : () => {
    [began, started] = [awakeNow(), true];
    feed(child, "\n", ...options.stdin ? [options.stdin] : []);
  };
  const stopper = new Stopper(child.pid, options);
  const log = options.logFile ? new CappedLog(options.logFile, options.maxLogBytes) : undefined;
  const [stdout, stderr] = (["stdout", "stderr"] as const).map((name) =>
    new Pipe(
      child,
      name,
      { ...options, log, onError: () => stopper.stop("aborted") },
      name === "stderr" ? onReady : undefined,
    )
  );
  const drained = Promise.all([stdout.done, stderr.done]);

  const { code } = await child.status;
  const [durationMs, slept] = [awakeNow() - began, asleepMs() > asleep];
  const ending = stopper.settle();
  const spared = ending === "exited" && options.keepBackground;
  if (!spared) sendSignal(-child.pid, "SIGKILL");
  // On Linux all that is in a sandbox ends with its first process, which is in the group.
  const contained = options.enclosure && Deno.build.os === "linux";
  if (!spared && !contained && (slept || mayHaveLeft(options.mark, child.pid, durationMs))) {
    await endMarked(options.mark);
  }
  await within(DRAIN_MS, drained);
  // A server would die of SIGPIPE if its output were closed, so that is read on and dropped.
  if (spared) child.unref();
  const [out, err] = [stdout, stderr].map((pipe) => pipe.finish({ close: !spared }));
  if (stdout.error ?? stderr.error) throw stdout.error ?? stderr.error;
  log?.end();
  if (!started) feed(child);
  if (!started && ending === "exited") {
    const hint = `the sandbox did not start: ${err.trim()}`;
    return { ending: "spawn_failed", code: code || 127, stdout: "", stderr: "", hint, durationMs };
  }
  return {
    ending,
    code: ending === "exited" ? code : code || 143,
    stdout: out,
    stderr: err,
    durationMs,
    ...slept && { slept },
  };
}

/** Ends a process group at its deadline or on abort. */
class Stopper {
  #ending: Exit["ending"] = "exited";
  #settled = false;
  #timer?: Disposable;
  readonly #onAbort = () => this.stop("aborted");

  constructor(private readonly pid: number, private readonly options: RunOptions) {
    const { timeoutMs, signal } = options;
    if (timeoutMs !== undefined) this.#timer = awakeTimer(timeoutMs, () => this.stop("timeout"));
    signal?.addEventListener("abort", this.#onAbort);
  }

  stop(ending: "timeout" | "aborted"): void {
    if (this.#settled || this.#ending !== "exited") return;
    this.#ending = ending;
    // A child that has only just started may not lead its group yet.
    if (!sendSignal(-this.pid, "SIGTERM")) sendSignal(this.pid, "SIGTERM");
    this.#timer?.[Symbol.dispose]();
    this.#timer = awakeTimer(GRACE_MS, () => sendSignal(-this.pid, "SIGKILL"));
  }

  settle(): Exit["ending"] {
    this.#settled = true;
    this.#timer?.[Symbol.dispose]();
    this.options.signal?.removeEventListener("abort", this.#onAbort);
    return this.#ending;
  }
}

/** Reads one stream into its tail, the log and `onLine`. */
class Pipe {
  readonly done: Promise<void>;
  /** What the log or `onLine` threw. */
  error: unknown;
  readonly #reader: ReadableStreamBYOBReader;
  readonly #tail: Tail;
  #blocks?: LineBlocks;
  #open = true;

  constructor(
    child: Deno.ChildProcess,
    name: "stdout" | "stderr",
    options: Supervision & { log?: CappedLog; onError(): void },
    private onReady?: () => void,
  ) {
    const { redact, log, onLine, onLines, onError, tailSize } = options;
    this.#reader = child[name].getReader({ mode: "byob" });
    this.#tail = new Tail(tailSize ?? TAIL_SIZE[name]);
    this.#blocks = new LineBlocks(redact, (block) => {
      if (this.error) return;
      try {
        this.#tail.add(block);
        log?.add(block);
        if (!onLine && !onLines) return;
        const ended = block.includes("\r") ? block.replaceAll("\r\n", "\n") : block;
        const text = ended.endsWith("\n") ? ended.slice(0, -1) : ended;
        onLines?.(text);
        if (onLine) text.split("\n").forEach((line) => onLine(line, name));
      } catch (error) {
        this.error = error;
        onError();
      }
    });
    this.done = this.#read();
  }

  async #read(): Promise<void> {
    // One buffer serves every read, so a flood leaves no garbage behind it.
    let buffer = new ArrayBuffer(CHUNK_BYTES);
    while (this.#open) {
      const { value, done } = await this.#reader.read(new Uint8Array(buffer));
      if (done) this.#open = false;
      else {
        const zero = this.onReady ? value.indexOf(0) : -1;
        if (zero >= 0) {
          this.onReady!();
          this.onReady = undefined;
        }
        this.#blocks?.write(zero < 0 ? value : value.subarray(0, zero));
        buffer = value.buffer;
      }
    }
  }

  finish({ close }: { close: boolean }): string {
    this.#blocks?.end();
    this.#blocks = undefined;
    if (close && this.#open) this.#reader.cancel().catch(() => {});
    return this.#tail.text();
  }
}

/** Whether `work` ends in time. */
function within(ms: number, work: Promise<unknown>): Promise<boolean> {
  return new Promise((resolve, reject) => {
    // The second timer lets pending reads through when the event loop itself was held up.
    let timer = setTimeout(() => timer = setTimeout(resolve, 20, false), ms);
    work.then(() => resolve(true), reject).finally(() => clearTimeout(timer));
  });
}
