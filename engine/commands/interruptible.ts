// How a command ends: its exit codes, and the signals that interrupt it.

import { readerGone, warn } from "./output.ts";

/** docs/cli.md lists these. A loop's own codes come from its journal, in `journal/standing.ts`. */
export const EXIT = {
  ok: {
    code: 0,
    means:
      "Success. A playbook was valid; a loop beat its baseline, solved its goal or did its task",
  },
  failed: {
    code: 1,
    means:
      "It could not run, or a check failed. A loop gained nothing, or its gain was not confirmed. From `compare`, only a proven regression",
  },
  usage: {
    code: 2,
    means:
      "The command line is wrong. Also: a loop's agent escalated, or `compare` could not measure",
  },
  notValid: {
    code: 3,
    means:
      "A playbook is not valid: a required task failed, or a ceiling was hit. A rehearsal found an unreachable task",
  },
  waiting: { code: 4, means: "The run did all that it could, and waits for a person or a quota" },
  interrupted: {
    code: 130,
    means:
      "A signal ended it, or its output was closed. A loop that has begun exits by its result instead",
  },
};

/** Runs work that cleans up and throws when its signal aborts. That ends the command with 130. */
export async function interruptible(work: (signal: AbortSignal) => Promise<void>): Promise<void> {
  const signal = interruptSignal();
  try {
    await work(signal);
  } catch (error) {
    if (!signal.aborted) throw error;
    warn("interrupted");
    Deno.exitCode = EXIT.interrupted.code;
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
