// Running a research loop from the command line.

import type { EventListener } from "../journal/mod.ts";
import { runResearch } from "../research/mod.ts";
import { shellQuote } from "../text/format.ts";
import { printable } from "../text/terminal.ts";
import { eventLine } from "../views/loop_lines.ts";
import { statusOf } from "../views/loop_status.ts";
import { summaryLines } from "../views/loop_summary.ts";
import { interruptible } from "./interruptible.ts";
import { researchOptions, type RunFlags } from "./run_flags.ts";
import { print, warn } from "./support.ts";

export function loopCommand(flags: RunFlags): Promise<void> {
  return interruptible(async (signal) => {
    const options = { ...researchOptions(flags), onEvent: progress(flags), signal };
    const { state, exitCode, outcome, reason } = await runResearch(flags.manifest, options);
    Deno.exitCode = exitCode;
    if (outcome === "error") warn(printable(`error: ${reason}`));
    if (flags.json) return print(JSON.stringify(statusOf(state, undefined), null, 2));
    if (flags.ui === "jsonl") return;
    const manifest = shellQuote(flags.manifest);
    const stateDir = flags.stateDir && shellQuote(flags.stateDir);
    const lines = summaryLines(state, { manifest, stateDir });
    if (lines.length > 0) print(["", ...lines].join("\n"));
  });
}

/** Under `stream` the journal is the only progress there is. */
function progress({ ui, json }: RunFlags): EventListener {
  return (event, state) => {
    if (ui === "jsonl") return print(JSON.stringify(event));
    if (event.kind === "note") return warn(printable(`note: ${event.msg}`));
    const line = ui === "stream" ? undefined : eventLine(event, state);
    if (line) (json ? warn : print)(line);
  };
}
