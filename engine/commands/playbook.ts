// Running a playbook from the command line, for `plan run` and for `crucible --manifest`.

import { dirname, join } from "node:path";
import { formatDuration } from "../../dsl/duration.ts";
import type { EventListener, JournalEvent } from "../journal/mod.ts";
import { type PlaybookOptions, type PlaybookResult, runPlaybook } from "../lanes/playbook/mod.ts";
import { waitingGates } from "../runtime/run/remote.ts";
import type { RunOptions } from "../runtime/run/mod.ts";
import { isInsideRun } from "../base/process/leftovers.ts";
import { clip, labelled, printable, printableLines, shellQuote } from "../base/text/format.ts";
import type { LiveView } from "../views/live/mod.ts";
import { flowStep, nextLines } from "../views/next_steps.ts";
import { rerunLines, resultJson, resultLines } from "../lanes/playbook/text.ts";
import { EXIT, interruptSignal } from "./interruptible.ts";
import { closingTerminal, openLiveView, terminalSize } from "./live.ts";
import { withNotices } from "./notices.ts";
import { print, printJson, printNote, warn } from "./output.ts";

/** The task's log has the rest of a longer line. */
const ECHO_WIDTH = 16 * 1024;
const PLAIN = /^[\n -~]*$/;

export interface Output {
  /** One JSON document on stdout in place of the rows. */
  json?: boolean;
  /** The journal's events on stdout in place of the rows. */
  jsonl?: boolean;
  /** Lines as they come, even on a terminal. */
  plain?: boolean;
  notify?: string[];
}

export async function playbookCommand(
  manifest: string,
  options: PlaybookOptions,
  output: Output = {},
): Promise<void> {
  const play = (more?: PlaybookOptions) =>
    withNotices(
      { ...options, ...more, manifest, notify: output.notify },
      (listener) =>
        watch(
          output,
          (hooks) => runPlaybook(manifest, { ...options, ...more, ...hooks }),
          listener,
        ),
    );
  let result = await play();
  const canAsk = !options.noWait && !output.json && !output.jsonl && Deno.stdin.isTerminal() &&
    Deno.stderr.isTerminal();
  let questions: string[] = [];
  while (result.outcome === "waiting") {
    const { askOnTerminal, questionLines } = await import("./gates.ts");
    const gates = () => waitingGates(result.stateDir!);
    if (
      !canAsk || isInsideRun() || gates().length === 0 ||
      !await askOnTerminal(gates(), interruptSignal())
    ) {
      const stateDir = shellQuote(options.stateDir ?? join(dirname(manifest), "state"));
      const where = stateDir === "state" ? "" : ` --state-dir ${stateDir}`;
      questions = gates().flatMap((gate) => questionLines(gate, where));
      break;
    }
    result = await play({ resume: true, fresh: false, rerunOf: undefined, from: undefined });
  }
  conclude(result, output);
  if (!output.json && !output.jsonl) pointToResult(result, manifest, options.stateDir);
  if (questions.length > 0) warn(questions.join("\n"));
  const flag = resumeFlag(result);
  if (flag === undefined) return;
  const stateDir = options.stateDir ? ` --state-dir ${shellQuote(options.stateDir)}` : "";
  const hint = `crucible plan run --manifest ${shellQuote(manifest)}${stateDir} --resume${flag}`;
  if (!options.plan) warn(`to carry on: ${hint}`);
}

type Hooks = Pick<RunOptions, "onEvent" | "onLines" | "signal">;

/** Calls `run` with the options that show its progress and let a signal interrupt it. */
export async function watch<T>(
  output: Output,
  run: (hooks: Hooks) => Promise<T>,
  listener?: EventListener,
): Promise<T> {
  const signal = interruptSignal();
  using live = output.json || output.jsonl || output.plain ? undefined : await openLiveView(signal);
  let hasLogs = false;
  return await run({
    onEvent(event, state) {
      hasLogs = state.start?.manifest !== undefined;
      live?.update(event, state);
      show(event, output, live);
      listener?.(event, state);
    },
    onLines(text, { task }) {
      if (live && hasLogs) return text.split("\n").forEach((line) => live.showOutput(task, line));
      live?.erase();
      warn(formatEcho(task, text));
    },
    signal,
  });
}

/** Short lines of plain ASCII, which a flood mostly is, need no work line by line. */
function formatEcho(task: string, text: string): string {
  const lines = hasLongLine(text)
    ? text.split("\n").map((line) => clip(line, ECHO_WIDTH)).join("\n")
    : text;
  const echo = labelled(task, lines);
  return PLAIN.test(task) && PLAIN.test(lines) ? echo : printableLines(echo);
}

function hasLongLine(text: string): boolean {
  for (let start = 0; text.length - start > ECHO_WIDTH;) {
    const end = text.lastIndexOf("\n", start + ECHO_WIDTH);
    if (end < start) return true;
    start = end + 1;
  }
  return false;
}

export function conclude(result: PlaybookResult, { json, jsonl }: Output): void {
  const columns = Deno.stdout.isTerminal() ? terminalSize().columns : undefined;
  if (json) printJson(resultJson(result));
  else if (!jsonl) print(resultLines(result, columns).join("\n"));
  if (result.outcome === "stopped") Deno.exitCode = EXIT.interrupted.code;
  else if (result.outcome === "waiting") Deno.exitCode = EXIT.waiting.code;
  else if (!result.valid) Deno.exitCode = EXIT.notValid.code;
}

function show(event: JournalEvent, { json, jsonl }: Output, live?: LiveView): void {
  if (["run_started", "note", "rerun", "task_retry"].includes(event.kind)) live?.erase();
  if (jsonl) print(JSON.stringify(event));
  if (event.kind === "run_started" && event.confinement && !jsonl) {
    warn(printable(event.confinement));
  }
  if (event.kind === "note") printNote(event.msg);
  if (event.kind === "rerun") (json || jsonl ? warn : print)(rerunLines(event).join("\n"));
  if (event.kind === "task_retry") warn(printable(`[${event.task}] trying again: ${event.note}`));
}

/** On stderr, so that stdout holds the rows alone. */
function pointToResult(
  { commit, workspace, state }: PlaybookResult,
  manifest: string,
  stateDir?: string,
): void {
  const terminal = closingTerminal({ manifest, stateDir });
  if (!terminal) return;
  const steps = [flowStep(terminal.session)];
  const lines = ["", `logs and files: ${terminal.session}`];
  if (commit && commit !== state.start?.base) {
    lines.push(`result: commit ${commit.slice(0, 10)} in ${workspace}`);
    const where = stateDir ? ` --state-dir ${shellQuote(stateDir)}` : "";
    steps.push([`crucible diff --manifest ${shellQuote(manifest)}${where}`, "see what changed"]);
  }
  warn([...lines, ...nextLines(steps, terminal.columns)].map(printable).join("\n"));
}

/** What `--resume` needs besides itself to get further, or nothing if it cannot. */
function resumeFlag({ outcome, reason, spentUsd, state }: PlaybookResult): string | undefined {
  if (outcome === "stopped" || outcome === "waiting") return "";
  if (outcome !== "budget") return;
  if (reason === "budget exceeded") return ` --max-cost ${Math.ceil(spentUsd * 2)}`;
  const minutes = Math.ceil(state.maxSecs! / 30) + 10;
  return ` --max-time ${formatDuration(minutes * 60)}`;
}
