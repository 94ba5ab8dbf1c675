// A playbook's result, and a rerun's plan, as plain lines.

import type { RerunPlan } from "../../journal/events.ts";
import type { PlaybookResult } from "./play.ts";
import { clip, formatCost, plural, printable } from "../../base/text/format.ts";
import type { TaskSummary } from "../../journal/summary.ts";

const DETAIL_INDENT = "    ";

/** Scripts read these lines. For a person, give the terminal's `columns`. */
export function resultLines(result: PlaybookResult, columns = Infinity): string[] {
  const { tasks, reason, spentUsd, costUnknown, maxCost, valid } = result;
  const ceiling = maxCost === undefined ? "" : ` of $${maxCost}`;
  return [
    ...tasks.flatMap((task) => taskLines(task, columns)),
    ...result.warnings.map((warning) => `warning: ${warning}`),
    `plan v1: ${reason} — spent ${formatCost(spentUsd, costUnknown)}${ceiling}`,
    ...valid ? ["verdict: valid"] : [],
  ].map(printable);
}

export function rerunLines({ parent, reused, rerun, reused_usd }: RerunPlan): string[] {
  const width = [...reused, ...rerun].reduce((most, { task }) => Math.max(most, task.length), 20);
  return [
    `rerun of ${parent}: ${plural(reused.length, "task")} reused, saving ${formatCost(reused_usd)}`,
    ...reused.map(({ task, cost_usd }) => `  reuse  ${task.padEnd(width)} ${formatCost(cost_usd)}`),
    ...rerun.map(({ task, reason }) => `  run    ${task.padEnd(width)} ${reason}`),
  ].map(printable);
}

/** The document that `--json` prints. */
export function resultJson(result: PlaybookResult): unknown {
  return {
    run_id: result.runId,
    valid: result.valid,
    outcome: result.outcome,
    reason: result.reason,
    result: result.result ?? null,
    spent_usd: result.spentUsd,
    cost_unknown: result.costUnknown,
    max_cost: result.maxCost ?? null,
    warnings: result.warnings,
    workspace: result.workspace ?? null,
    state_dir: result.stateDir ?? null,
    commit: result.commit ?? null,
    tasks: result.tasks.map((task) => ({
      name: task.name,
      status: task.status,
      attempts: task.attempts,
      cost_usd: task.costUsd,
      cost_unknown: task.costUnknown,
      note: task.note,
      output: task.output ?? null,
      reused_from: task.reusedFrom ?? null,
    })),
  };
}

/** One line if that fits. Otherwise the output's start and the whole note stand under the task. */
function taskLines(task: TaskSummary, columns: number): string[] {
  const { name, status, attempts, costUsd, costUnknown, output, reusedFrom } = task;
  const cost = formatCost(costUsd, costUnknown);
  const head = `  ${name.padEnd(20)} ${status.padEnd(10)} attempts=${attempts} cost=${cost}`;
  const out = output === undefined ? "" : `out=${JSON.stringify(output)}`;
  const remark = task.note || (reusedFrom ? "reused" : "");
  const note = remark && `(${printable(remark)})`;
  const line = [head, out, note].filter(Boolean).join("  ");
  if (line.length <= columns) return [line];

  const room = Math.max(1, columns - DETAIL_INDENT.length);
  const noteLines = note.match(new RegExp(`\\S.{0,${room - 1}}(?= |$)|\\S+`, "gs")) ?? [];
  const details = [clip(out, room), ...noteLines].filter(Boolean);
  return [head, ...details.map((detail) => DETAIL_INDENT + detail)];
}
