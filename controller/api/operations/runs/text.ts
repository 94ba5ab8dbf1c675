// Runs as short text.

import { clip, dollars } from "../../../../engine/base/text/format.ts";
import type { TaskEvidence } from "../../../runs/evidence/task.ts";
import type { RerunPreview } from "../../../runs/rerun.ts";
import type { Run, RunDetail } from "../../../runs/types.ts";
import { columns, pageText } from "../support.ts";
import type { AdmittedTask } from "../../../../engine/journal/events.ts";
import { mermaidText } from "../../../../engine/views/plan_mermaid.ts";

export const runsText = pageText<Run>(
  ["ID", "PLAYBOOK", "STATUS", "COST", "LAUNCHED", "REASON"],
  (it) => [it.id, it.playbook, it.status, costText(it), it.created_at, clip(it.reason ?? "", 60)],
);

export function statusText({ id, status, reason }: Run): string {
  return `${id} ${status}${reason ? `: ${reason}` : ""}`;
}

export function runText(run: RunDetail): string {
  const { playbook, standing, tasks, result, pr_links } = run;
  return [
    statusText(run),
    `${playbook ?? run.lane}, ${costText(run)} of ${dollars(run.max_cost)}`,
    standing && `baseline ${standing.baseline}, best ${standing.best}, ${standing.keeps} kept`,
    columns(tasks.map((row) => [row.task, row.status, costText(row), row.note])),
    result !== undefined && `result: ${JSON.stringify(result)}`,
    ...pr_links.map(({ url }) => url),
  ].filter(Boolean).join("\n");
}

export function rerunText({ reused, rerun, reused_usd }: RerunPreview): string {
  const rows = [
    ...reused.map((row) => [row.task, "reused", costText(row)]),
    ...rerun.map(({ task, reason }) => [task, "runs again", reason]),
  ];
  return `${columns(rows)}\nsaves ${dollars(reused_usd, reused.some((row) => row.cost_unknown))}`;
}

export function taskText({ task, status, cost_usd, result, files, diff }: TaskEvidence): string {
  return [
    `${task} ${status}, ${dollars(cost_usd, result?.cost_unknown)}`,
    result?.note,
    result?.output !== undefined && `output: ${JSON.stringify(result.output)}`,
    ...files.map(({ key, size }) => `file: ${key} (${size} bytes)`),
    diff && clip(diff, 4000),
  ].filter(Boolean).join("\n");
}

function costText(spent: { cost_usd: number; cost_unknown?: boolean }): string {
  return dollars(spent.cost_usd, spent.cost_unknown);
}

type Node = Pick<AdmittedTask, "name" | "depends_on"> & { status: string };

/** A run's graph as a Mermaid flowchart, with each task's status. */
export function runMermaid({ tasks }: { tasks: Node[] }): string {
  const ids = new Map(tasks.map(({ name }, index) => [name, `t${index}`]));
  const lines = tasks.flatMap(({ name, status, depends_on }) => [
    `  ${ids.get(name)}["${mermaidText(name)}<br/>${mermaidText(status)}"]`,
    ...depends_on.map((dependency) => `  ${ids.get(dependency)} --> ${ids.get(name)}`),
  ]);
  return ["flowchart TD", ...lines].join("\n");
}
