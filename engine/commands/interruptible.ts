import { interruptSignal, warn } from "./support.ts";

const EXIT_INTERRUPTED = 130;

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
