import { readerGone, warn } from "./output.ts";

export const EXIT_INTERRUPTED = 130;

/** Runs work that cleans up and throws when its signal aborts. That ends the command with 130. */
export async function interruptible(work: (signal: AbortSignal) => Promise<void>): Promise<void> {
  const signal = interruptSignal();
  try {
    await work(signal);
  } catch (error) {
    if (!signal.aborted) throw error;
    warn("interrupted");
    Deno.exitCode = EXIT_INTERRUPTED;
  }
}

/** Aborts on SIGINT, SIGTERM or SIGHUP, and when nobody reads the output any more. */
export function interruptSignal(): AbortSignal {
  const interrupted = new AbortController();
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    Deno.addSignalListener(name, () => interrupted.abort(name));
  }
  return AbortSignal.any([interrupted.signal, readerGone.signal]);
}
