import { selfCommand } from "../../../base/assets.ts";
import { type Exit, Processes } from "../../../base/process/mod.ts";

export interface PodContext {
  cwd: string;
  env: Record<string, string>;
  /** Writes a line to the pod's log. */
  log(line: string): void;
  signal: AbortSignal;
}

/** Runs Crucible as a child. A stop is passed on, and the kubelet decides how long it may take. */
export async function runCrucible(
  args: string[],
  { cwd, env, log, signal }: PodContext,
): Promise<Exit> {
  const { pid, exit } = new Processes({ env }).start([...selfCommand(), ...args], {
    cwd,
    onLine: log,
  });
  const stop = () => pid > 0 && Deno.kill(pid, "SIGTERM");
  if (signal.aborted) stop();
  signal.addEventListener("abort", stop);
  try {
    return await exit;
  } finally {
    signal.removeEventListener("abort", stop);
  }
}
