import type { AdmittedTask } from "../../../engine/journal/events.ts";
import { mermaidText } from "../../../engine/views/plan_mermaid.ts";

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
