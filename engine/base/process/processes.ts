import { Buffer } from "node:buffer";
import { existsSync } from "node:fs";
import { messageOf } from "../../../dsl/errors.ts";
import { filterEnv } from "../env.ts";
import { anySignal } from "../signals.ts";
import { diagnose } from "./diagnose.ts";
import { Dialogue } from "./dialogue.ts";
import { endMarked, markVariable, sendSignal } from "./leftovers.ts";
import { feed, gated, supervise } from "./supervise.ts";
import type { Captured, CaptureOptions, Exit, Running, RunOptions } from "./types.ts";
import { watchdog, whenEmpty } from "./watchdog.ts";

/** Linux refuses a single argument or variable of 128 KiB. */
const MAX_INLINE_COMMAND = 32 * 1024;
export const SHELL = "/bin/sh";
/**
 * `detached` forks all of Crucible, which takes twice as long as starting a shell through `setsid`.
 * Other programs go the slow way, where a missing one is a failure to spawn and not exit 127.
 */
const SETSID = "/usr/bin/setsid";
const HAS_SETSID = existsSync(SETSID);
/** Set inside a Git hook, these would turn a task's Git commands on the user's own repository. */
const GIT_LOCATION =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|NAMESPACE|PREFIX)$/;

export interface ProcessesOptions {
  env: Record<string, string>;
  token?: string;
  redact?: (text: string) => string;
  /** The values that `redact` masks. */
  secrets?: string[];
  /** Lets the children live on when Crucible exits or is killed. */
  outlive?: boolean;
}

/** Starts the children of one run. Each carries the run's token, so `endLeftovers` finds it. */
export class Processes implements AsyncDisposable {
  /** The whole base environment of children; nothing else is inherited. */
  readonly env: Record<string, string>;
  readonly redact: (text: string) => string;
  readonly secrets: string[];
  readonly #variable: string;
  readonly #prefix = crypto.randomUUID().slice(0, 8);
  readonly #outlive: boolean;
  /** The process groups in which a command left servers running. */
  readonly #spared = new Set<number>();
  #started = 0;

  constructor(options: ProcessesOptions) {
    this.#outlive = options.outlive ?? false;
    this.env = filterEnv(options.env, (name) => !GIT_LOCATION.test(name));
    this.redact = options.redact ?? ((text) => text);
    this.secrets = options.secrets ?? [];
    this.#variable = markVariable(options.token ?? crypto.randomUUID());
  }

  /** Runs a program in a process group of its own, and ends all that it started with it. */
  run(argv: string[], options: RunOptions): Promise<Exit> {
    return this.#launch(argv, options).exit;
  }

  /** Runs `sh -c command`. */
  async shell(command: string, options: RunOptions): Promise<Exit> {
    if (command.length <= MAX_INLINE_COMMAND) return this.run([SHELL, "-c", command], options);
    const script = await Deno.makeTempFile({ prefix: "crucible-command-" });
    try {
      await Deno.writeTextFile(script, command);
      return await this.run([SHELL, script], options);
    } finally {
      await Deno.remove(script);
    }
  }

  /** Starts a server. */
  start(argv: string[], options: RunOptions): Running {
    const stopped = new AbortController();
    const signal = anySignal(stopped.signal, options.signal);
    const { pid, exit } = this.#launch(argv, { ...options, signal });
    const stop = (): Promise<Exit> => {
      stopped.abort();
      return exit;
    };
    return { pid, exit, stop };
  }

  /**
   * Runs a short, trusted helper such as Git plumbing, and returns its exact bytes. It gets no
   * process group and no deadline, which makes it cheaper. Throws if it cannot start.
   */
  async capture(argv: string[], options: CaptureOptions): Promise<Captured> {
    return await this.#spawn(argv, options, { serial: "helper", detached: false }).output();
  }

  /** Starts a trusted helper that answers requests on its stdin. Throws if it cannot start. */
  converse(argv: string[], options: Omit<CaptureOptions, "stdin">): Dialogue {
    const streams = { stdin: "piped", stdout: "piped", stderr: "null" } as const;
    return new Dialogue(this.#command(argv, options, "helper", streams).spawn());
  }

  /** Ends whatever is left of this object's children, and returns how many there were. */
  async endLeftovers(): Promise<number> {
    const count = await endMarked(`${this.#variable}=`);
    // These hold the servers whose environment cannot be read, such as macOS's own programs.
    for (const group of this.#spared) sendSignal(-group, "SIGKILL");
    this.#spared.clear();
    return count;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.endLeftovers();
  }

  #launch(argv: string[], options: RunOptions): Omit<Running, "stop"> {
    const unstarted = (ending: Exit["ending"], code: number, hint?: string) => ({
      pid: 0,
      exit: Promise.resolve({ ending, code, stdout: "", stderr: "", hint, durationMs: 0 }),
    });
    if (options.signal?.aborted) return unstarted("aborted", 143);
    const place = { cwd: options.cwd, path: options.env?.PATH ?? this.env.PATH ?? "" };
    const serial = `${this.#prefix}.${++this.#started}.`;
    const guard = this.#outlive ? undefined : watchdog();
    const env = { ...options.env, ...guard && { [guard.variable]: "1" } };
    let child: Deno.ChildProcess;
    try {
      const words = options.enclosure ? gated(options.enclosure, argv, options) : argv;
      child = this.#spawn(words, { ...options, env }, { serial, detached: true });
    } catch (error) {
      const hint = diagnose(argv, 127, place) ?? spawnProblem(argv[0], options.cwd, error);
      return unstarted("spawn_failed", 127, this.redact(hint));
    }
    const mark = `${this.#variable}=${serial}`;
    const { pid } = child;
    guard?.watch(pid);
    const release = () => {
      if (!options.keepBackground) return guard?.forget(pid);
      this.#spared.add(pid);
      whenEmpty(pid, () => {
        this.#spared.delete(pid);
        guard?.forget(pid);
      });
    };
    const supervised = supervise(child, { ...options, mark, redact: this.redact });
    const exit = supervised.finally(release).then((exit) => {
      const hint = exit.ending === "exited" && exit.code !== 0 && diagnose(argv, exit.code, place);
      return hint ? { ...exit, hint: this.redact(hint) } : exit;
    });
    return { pid, exit };
  }

  #command(
    [program, ...args]: string[],
    { cwd, env, clearEnv, inherit }: CaptureOptions,
    serial: string,
    settings: Deno.CommandOptions,
  ): Deno.Command {
    const base = inherit ? filterEnv(this.env, (name) => inherit.includes(name)) : this.env;
    const whole = { ...clearEnv ? {} : base, ...env, [this.#variable]: serial };
    return new Deno.Command(program, { args, cwd, env: whole, clearEnv: true, ...settings });
  }

  #spawn(
    argv: string[],
    options: RunOptions,
    { serial, detached }: { serial: string; detached: boolean },
  ): Deno.ChildProcess {
    const { stdin, enclosure } = options;
    const viaSetsid = detached && HAS_SETSID && (argv[0] === SHELL || enclosure !== undefined);
    const child = this.#command(viaSetsid ? [SETSID, ...argv] : argv, options, serial, {
      detached: detached && !viaSetsid,
      stdin: stdin === undefined && !enclosure ? "null" : "piped",
      stdout: "piped",
      stderr: "piped",
    }).spawn();
    if (stdin !== undefined && !enclosure) feed(child, stdin);
    return child;
  }
}

function spawnProblem(program: string, cwd: string, error: unknown): string {
  if (!existsSync(cwd)) return `the folder ${cwd} does not exist`;
  if (!(error instanceof Deno.errors.NotFound)) return messageOf(error);
  return `${program} was not found; install it or add its folder to PATH`;
}

/** Linux refuses a variable of 128 KiB, and counts all of them against one limit too. */
const MAX_VARIABLE_BYTES = 64 * 1024;

export function fitsInVariable(text: string): boolean {
  return Buffer.byteLength(text) <= MAX_VARIABLE_BYTES && !text.includes("\0");
}

/** Runs a trusted helper of a few milliseconds where the caller cannot wait. `env` is all it gets. */
export function captureBlocking(
  [program, ...args]: string[],
  env: Record<string, string>,
): Captured {
  return new Deno.Command(program, { args, env, clearEnv: true, stdin: "null" }).outputSync();
}
