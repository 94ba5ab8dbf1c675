// Running a playbook from the command line, for `plan run` and for `crucible --manifest`.

import { formatDuration } from "../../dsl/duration.ts";
import type { JournalEvent } from "../journal/mod.ts";
import { type PlaybookOptions, type PlaybookResult, runPlaybook } from "../playbook/mod.ts";
import type { RunOptions } from "../run/mod.ts";
import { shellQuote } from "../text/format.ts";
import { printable } from "../text/terminal.ts";
import { rerunLines, resultJson, resultLines } from "../views/playbook_text.ts";
import { interruptSignal, print, warn } from "./support.ts";

const EXIT_NOT_VALID = 3;
const EXIT_INTERRUPTED = 130;
const TERMINAL_OUTPUT_WIDTH = 200;

export interface Output {
  /** One JSON document on stdout in place of the rows. */
  json?: boolean;
  /** The journal's events on stdout in place of the rows. */
  jsonl?: boolean;
}

export async function playbookCommand(
  manifest: string,
  options: PlaybookOptions,
  output: Output = {},
): Promise<void> {
  const result = await runPlaybook(manifest, { ...options, ...watching(output) });
  conclude(result, output);
  const flag = resumeFlag(result);
  if (flag === undefined) return;
  const stateDir = options.stateDir ? ` --state-dir ${shellQuote(options.stateDir)}` : "";
  const hint = `crucible plan run --manifest ${shellQuote(manifest)}${stateDir} --resume${flag}`;
  if (!options.plan) warn(`to carry on: ${hint}`);
}

/** The options that show a run's progress and let a signal interrupt it. */
export function watching(output: Output): Pick<RunOptions, "onEvent" | "onLine" | "signal"> {
  return {
    onEvent: (event) => show(event, output),
    onLine: (line, { task }) => warn(printable(`[${task}] ${line}`)),
    signal: interruptSignal(),
  };
}

export function conclude(result: PlaybookResult, { json, jsonl }: Output): void {
  const width = Deno.stdout.isTerminal() ? TERMINAL_OUTPUT_WIDTH : undefined;
  if (json) print(JSON.stringify(resultJson(result), null, 2));
  else if (!jsonl) print(resultLines(result, width).join("\n"));
  if (result.outcome === "stopped") Deno.exitCode = EXIT_INTERRUPTED;
  else if (!result.valid) Deno.exitCode = EXIT_NOT_VALID;
}

function show(event: JournalEvent, { json, jsonl }: Output): void {
  if (jsonl) print(JSON.stringify(event));
  if (event.kind === "note") warn(printable(`note: ${event.msg}`));
  if (event.kind === "rerun") (json || jsonl ? warn : print)(rerunLines(event).join("\n"));
  if (event.kind === "task_retry") warn(printable(`[${event.task}] trying again: ${event.note}`));
}

/** What `--resume` needs besides itself to get further, or nothing if it cannot. */
function resumeFlag({ outcome, reason, spentUsd, state }: PlaybookResult): string | undefined {
  if (outcome === "stopped") return "";
  if (outcome !== "budget") return;
  if (reason === "budget exceeded") return ` --max-cost ${Math.ceil(spentUsd * 2)}`;
  // The time ceiling counts from the run's start, pauses included.
  const minutes = Math.ceil(((Date.now() - state.start!.ts) / 1000 + state.maxSecs!) / 60) + 10;
  return ` --max-time ${formatDuration(minutes * 60)}`;
}
