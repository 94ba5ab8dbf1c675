// A playbook's result, and a rerun's plan, as plain lines.

import type { RerunPlan } from "../journal/events.ts";
import type { PlaybookResult, TaskSummary } from "../playbook/result.ts";
import { clip, formatCost, plural } from "../text/format.ts";
import { printable } from "../text/terminal.ts";

/** Scripts read these lines. `outputWidth` shortens long outputs for a person. */
export function resultLines(result: PlaybookResult, outputWidth = Infinity): string[] {
  const { tasks, reason, spentUsd, costUnknown, maxCost, valid } = result;
  const ceiling = maxCost === undefined ? "" : ` of $${maxCost}`;
  return [
    ...tasks.map((task) => taskLine(task, outputWidth)),
    ...result.warnings.map((warning) => `warning: ${warning}`),
    `plan v1: ${reason} — spent ${formatCost(spentUsd, costUnknown)}${ceiling}`,
    ...valid ? ["verdict: valid"] : [],
  ].map(printable);
}

export function rerunLines({ parent, reused, rerun, reused_usd }: RerunPlan): string[] {
  return [
    `rerun of ${parent}: ${plural(reused.length, "task")} reused, saving ${formatCost(reused_usd)}`,
    ...reused.map(({ task, cost_usd }) => `  reuse  ${task.padEnd(20)} ${formatCost(cost_usd)}`),
    ...rerun.map(({ task, reason }) => `  run    ${task.padEnd(20)} ${reason}`),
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

function taskLine(task: TaskSummary, outputWidth: number): string {
  const { name, status, attempts, costUsd, costUnknown, output, reusedFrom } = task;
  const note = task.note || (reusedFrom ? "reused" : "");
  return [
    `  ${name.padEnd(20)} ${status.padEnd(10)} attempts=${attempts} cost=${
      formatCost(costUsd, costUnknown)
    }`,
    output !== undefined && `out=${clip(JSON.stringify(output), outputWidth)}`,
    note && `(${note})`,
  ].filter(Boolean).join("  ");
}
