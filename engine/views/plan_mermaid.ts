// A plan as a Mermaid flowchart. Node ids are made up, so a user's text appears only in labels.

import { dependencyOrder, truncation } from "../../dsl/plan/graph.ts";
import type { Plan, Task } from "../../dsl/plan/types.ts";
import { printable } from "../base/text/format.ts";
import { againText, answersText, kindLabel } from "./plan_listing.ts";

/** Text for a quoted label. Mermaid reads HTML, Markdown, directives and maths even there. */
export function mermaidText(text: string): string {
  return printable(text).replace(/[^\p{L}\p{M}\p{N} .,/-]/gu, (c) => `#${c.codePointAt(0)};`)
    // Mermaid looks for its `direction` statement before it looks for quotes.
    .replace(/(?<=direction) /g, "#32;");
}

export function planMermaid(plan: Plan, caps: ReadonlySet<string>): string {
  const order = dependencyOrder(plan.tasks);
  const ids = new Map(order.map(({ name }, index) => [name, `t${index}`]));
  const taskNodes = (stage: Task["stage"]) =>
    order.filter((task) => task.stage === stage).map((task) =>
      ids.get(task.name) + nodeShape(task)
    );
  const epilogue = taskNodes("epilogue").map((node) => `  ${node}`);
  const styled = (name: string, style: string, tasks: string[]) =>
    tasks.length === 0
      ? []
      : [`classDef ${name} ${style}`, `class ${tasks.map((task) => ids.get(task))} ${name}`];
  const lines = [
    ...taskNodes("iteration"),
    ...epilogue.length > 0 ? ["subgraph epilogue", ...epilogue, "end"] : [],
    ...order.flatMap((task) => edgeLines(task, ids)),
    ...styled(
      "advisory",
      "stroke-dasharray:4 3",
      order.filter((t) => !t.required).map((t) => t.name),
    ),
    ...styled("unrunnable", "opacity:0.4", [...truncation(plan.tasks, caps).unrunnable]),
  ];
  return ["flowchart TD", ...lines.map((line) => `  ${line}`)].join("\n");
}

function nodeShape(task: Task): string {
  const each = task.over ? `, each of ${task.over.task}.${task.over.field}` : "";
  const label = `"${mermaidText(task.name)}<br/>${mermaidText(kindLabel(task) + each)}"`;
  if (task.kind === "route") return `{${label}}`;
  if (task.over) return `[[${label}]]`;
  return task.kind === "agent" ? `([${label}])` : `[${label}]`;
}

function edgeLines(
  { name, dependsOn, optional, when, revise, loop }: Task,
  ids: Map<string, string>,
): string[] {
  const edge = (from: string, arrow: string, to: string, label?: string) =>
    `${ids.get(from)} ${arrow}${label ? `|"${mermaidText(label)}"|` : ""} ${ids.get(to)}`;
  const dotted = new Set(optional);
  return [
    ...dependsOn.map((dependency) => {
      const label = when?.task === dependency
        ? `${when.question} is ${answersText(when)}`
        : undefined;
      return edge(dependency, dotted.has(dependency) ? "-.->" : "-->", name, label);
    }),
    ...revise?.tasks.map((target) =>
      edge(name, "-.->", target, `revise, up to ${revise.maxRounds} rounds`)
    ) ?? [],
    ...loop
      ? [edge(name, "-.->", [...ids.keys()].find((it) => loop.body.includes(it))!, againText(loop))]
      : [],
  ];
}
