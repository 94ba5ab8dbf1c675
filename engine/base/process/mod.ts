// The only code that spawns: process groups, deadlines, bounded capture, redaction and clean-up.

export { describeExit, lastLine } from "./diagnose.ts";
export type { Dialogue } from "./dialogue.ts";
export { endLeftovers } from "./leftovers.ts";
export { CUT_MARK, MAX_LINE } from "./output.ts";
export { captureBlocking, fitsInVariable, Processes, SHELL } from "./processes.ts";
export { countSecrets, redactBytes, redactor } from "./redact.ts";
export type { Captured, CaptureOptions, Exit, RunOptions } from "./types.ts";
