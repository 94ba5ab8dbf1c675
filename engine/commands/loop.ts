// Running a research loop from the command line.

import { isAbsolute } from "node:path";
import type { EventListener } from "../journal/mod.ts";
import { runResearch } from "../lanes/research/mod.ts";
import { printableLines, shellQuote } from "../base/text/format.ts";
import { eventLine } from "../journal/loop_lines.ts";
import { statusJson } from "../views/status.ts";
import { summaryLines } from "../views/loop_summary.ts";
import type { LiveView } from "../views/live/mod.ts";
import { interruptible } from "./interruptible.ts";
import { closingTerminal, openLiveView } from "./live.ts";
import { withNotices } from "./notices.ts";
import { print, printJson, printNote, warn } from "./output.ts";
import { manifestHere, readWishes } from "./project_pack.ts";
import { researchOptions, type RunFlags } from "./run_flags.ts";

export function loopCommand(flags: RunFlags): Promise<void> {
  return interruptible(async (signal) => {
    const { state, exitCode, outcome, reason } = await withNotices(
      flags,
      (listener) => watch(flags, signal, listener),
    );
    if (!state.start) signal.throwIfAborted();
    Deno.exitCode = exitCode;
    if (outcome === "error") warn(printableLines(`error: ${reason}`));
    if (flags.json) return printJson(statusJson(state, undefined));
    if (flags.ui === "jsonl") return;
    const isFound = isAbsolute(flags.manifest) &&
      flags.manifest === manifestHere({ latestRun: true });
    const manifest = isFound ? undefined : shellQuote(flags.manifest);
    const stateDir = flags.stateDir && shellQuote(flags.stateDir);
    const isTask = readWishes(flags.manifest).program !== undefined;
    const lines = summaryLines(state, {
      manifest,
      stateDir,
      isTask,
      terminal: closingTerminal(flags),
    });
    if (lines.length > 0) print(["", ...lines].join("\n"));
  });
}

async function watch(
  flags: RunFlags,
  signal: AbortSignal,
  listener: EventListener,
): ReturnType<typeof runResearch> {
  using live = flags.ui === "auto" && !flags.json ? await openLiveView(signal) : undefined;
  const show = progress(flags, live);
  return await runResearch(flags.manifest, {
    ...researchOptions(flags),
    onEvent(event, state) {
      show(event, state);
      listener(event, state);
    },
    onLine: live && ((line, { task }) => live.showOutput(task, line)),
    signal,
  });
}

/** Under `stream` the journal is the only progress there is. */
function progress({ ui, json }: RunFlags, live?: LiveView): EventListener {
  return (event, state) => {
    if (ui === "jsonl") return print(JSON.stringify(event));
    live?.update(event, state);
    if (event.kind === "note") {
      live?.erase();
      return printNote(event.msg);
    }
    // The live view shows what the agent is doing, in place.
    if (ui === "stream" || (live && event.kind === "agent")) return;
    const line = eventLine(event, state);
    if (!line) return;
    live?.erase();
    (json ? warn : print)(live?.dress(line, event) ?? line);
  };
}
