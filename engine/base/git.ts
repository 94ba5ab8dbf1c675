import { UserError } from "../../dsl/errors.ts";
import { type Captured, describeExit, Processes } from "./process/mod.ts";

export interface GitOptions {
  cwd: string;
  /** Supplies the base environment. The default is this process's own. */
  processes?: Processes;
  env?: Record<string, string>;
  stdin?: string | Uint8Array;
  /** Give this or `signal` for a network call, which then gets a process group. */
  timeoutMs?: number;
  signal?: AbortSignal;
}

export class GitError extends UserError {
  override name = "GitError";

  constructor(command: string, readonly said: string) {
    super(`git ${command} failed: ${said}`);
  }
}

const INERT = ["core.hooksPath=/dev/null", "core.fsmonitor=", "gc.auto=0", "maintenance.auto=false"]
  .flatMap((setting) => ["-c", setting]);

/** Messages are matched in English, nobody is there to type a password, and refs must be files. */
export const GIT_ENV = { LC_ALL: "C", GIT_TERMINAL_PROMPT: "0", GIT_DEFAULT_REF_FORMAT: "files" };

/**
 * Runs Git with the user's configuration but no hooks, and returns its trimmed output. Throws a
 * UserError if it fails. Not for a workspace, whose configuration a task can write.
 */
export async function git(args: string[], options: GitOptions): Promise<string> {
  const processes = options.processes ?? new Processes({ env: Deno.env.toObject() });
  const argv = ["git", ...INERT, ...args];
  const settings = { ...options, env: { ...GIT_ENV, ...options.env } };
  const command = args.find((word) => /^[a-z-]+$/.test(word) && !word.startsWith("-")) ?? "";
  if (!options.signal && !options.timeoutMs) {
    const output = requireSuccess(
      command,
      await processes.capture(argv, settings).catch(missingGit),
    );
    return new TextDecoder().decode(output).trimEnd();
  }
  const exit = await processes.run(argv, settings);
  options.signal?.throwIfAborted();
  if (exit.code !== 0) throw new GitError(command, describeExit(exit).replace(/^exit \d+: /, ""));
  return exit.stdout.trimEnd();
}

/** For `.catch`, where Git failing is an answer. */
export function noAnswer(error: unknown): undefined {
  if (!(error instanceof GitError)) throw error;
  return undefined;
}

export function requireSuccess(command: string, { code, stdout, stderr }: Captured): Uint8Array {
  if (code === 0) return stdout;
  const said = new TextDecoder().decode(stderr).trim().split("\n").slice(-4).join(" ");
  throw new GitError(command, said || `exit ${code}`);
}

export function missingGit(error: unknown): never {
  if (!(error instanceof Deno.errors.NotFound) || /cwd/.test(error.message)) throw error;
  throw new UserError("git was not found; install Git 2.30 or later and add it to PATH");
}
