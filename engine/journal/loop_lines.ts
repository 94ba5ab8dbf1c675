// A loop's progress as plain lines, one event at a time. Pure.

import { formatDuration } from "../../dsl/duration.ts";
import type { JournalEvent } from "./events.ts";
import { moveText } from "./archive.ts";
import type { Calibration, Input, LoopRow } from "./loop_events.ts";
import { explain, rowLabel } from "./loop_state.ts";
import { metricsLine, scaleText } from "./metric_text.ts";
import type { RunState } from "./state.ts";
import { clip, figure, formatCost, plural, printable } from "../base/text/format.ts";

const NOTE_WIDTH = 600;
const SHOWN_METRICS = 6;

/** What to show of an event, if anything. Notes are left to the caller: they go to stderr. */
export function eventLine(event: JournalEvent, state: RunState): string | undefined {
  const line = describe(event, state);
  return line && printable(line);
}

export function rowLine(row: LoopRow, parallel = 1): string {
  const { decision, score, phase, cost_usd } = row;
  const step = `${phase === "wide" ? "" : "iter "}${rowLabel(row, parallel)}`;
  const cost = cost_usd ? `  ${formatCost(cost_usd)}` : "";
  const metrics = metricsLine(row.metrics, SHOWN_METRICS);
  const note = clip(explain(row), NOTE_WIDTH) + (metrics && `  [${metrics}]`);
  return printable(`${step.padEnd(9)} ${decision.padEnd(12)} ${figure(score).padEnd(10)} ${note}`) +
    cost;
}

function describe(event: JournalEvent, state: RunState): string | undefined {
  const { settings, iterations } = state.loop;
  switch (event.kind) {
    case "run_started":
      return event.confinement;
    case "start":
      return `goal: ${clip(event.goal.replace(/\s+/g, " "), 200)} (${describeLimits(state)})`;
    case "recovery":
      return `resuming after ${plural(iterations, "iteration")}: ${event.detail}`;
    case "row":
      return rowLine(event.row, settings?.parallel);
    case "move":
      return event.move === "climb" ? undefined : `  next: ${moveText(event, state.loop)}`;
    case "calibrated":
      return calibrationLine(event.calibration, state.loop.segments.at(-1)!.baseline);
    case "agent":
      return event.event.kind === "tool"
        ? clip(`  ${event.event.name} ${event.event.summary}`, 160)
        : undefined;
    case "input":
      return `operator: ${clip(inputText(event), 200)}`;
    case "escalation":
      return `the agent escalated: ${event.reason}${event.evidence && ` (${event.evidence})`}`;
    case "approval_wait":
      return `the agent asks for an approval${event.handle && ` (${event.handle})`}; ` +
        "answer with `crucible steer --approve` or `--deny REASON`";
    case "approval_resolved":
      return `approval: ${event.outcome}`;
    case "phase":
      return event.phase === "paused" ? "paused; go on with `crucible steer --resume`" : undefined;
    case "holdout":
      return event.note && `the holdout's reading of the ${event.of} is invalid: ${event.note}`;
  }
}

export function calibrationLine(
  { spread, unguarded }: Pick<Calibration, "spread" | "unguarded">,
  { scale }: Pick<LoopRow, "scale">,
): string {
  const where = unguarded
    ? `measures in the workspace, since ${unguarded}: what a turn leaves in an ignored path is ` +
      "not guarded against"
    : "measures in clean trees";
  return `judge: ${[scale && scaleText(scale), spread, where].filter(Boolean).join("; ")}`;
}

function inputText(given: Input): string {
  if (given.input === "steer") return given.text;
  if (given.input === "set-budget") return `set-budget ${given.usd}`;
  return given.input === "rescope" ? `rescope ${given.regime}` : given.input;
}

function describeLimits({ loop: { settings }, maxCost, maxSecs }: RunState): string {
  const { iterations, parallel } = settings!;
  return [
    iterations !== undefined && plural(iterations, "iteration"),
    parallel > 1 && `${parallel} candidates at once`,
    maxCost !== undefined && `up to $${maxCost}`,
    maxSecs !== undefined && `up to ${formatDuration(maxSecs)}`,
  ].filter(Boolean).join(", ");
}
