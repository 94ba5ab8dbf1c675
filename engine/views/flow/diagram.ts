// A run as DOT or Mermaid. Node ids are made up, so a user's text appears only in labels.

import { clip, printable } from "../../base/text/format.ts";
import { mermaidText } from "../plan_mermaid.ts";
import { isUntaken, listEdges } from "./edges.ts";
import { mainGraph } from "./model.ts";
import type { Flow, FlowResult, FlowTask } from "./types.ts";
import {
  costText,
  durationText,
  foldedKind,
  resultText,
  ROLES,
  statusLook,
  tallyText,
  type Tone,
} from "./wording.ts";

const LINE_LENGTH = 60;

const COLOURS: Record<Tone, [fill: string, stroke: string]> = {
  good: ["#e6f6ec", "#15793f"],
  bad: ["#fdeceb", "#c22f2a"],
  warn: ["#fdf3dc", "#8f5e00"],
  live: ["#e8effe", "#2a5fd7"],
  idle: ["#ffffff", "#b4bac4"],
  plain: ["#f3f4f6", "#626b79"],
};

interface Diagram {
  nodes: { lines: string[]; tone: Tone }[];
  edges: { from: number; to: number; label: string; dashed: boolean }[];
}

export function flowDot(flow: Flow): string {
  const { nodes, edges } = buildDiagram(flow);
  return [
    "digraph flow {",
    '  node [shape=box, style="rounded,filled", fontname="Helvetica", fontsize=11];',
    '  edge [color="#626b79", fontname="Helvetica", fontsize=10];',
    ...nodes.map(({ lines, tone }, at) => {
      const [fill, stroke] = COLOURS[tone];
      const dashed = tone === "idle" ? ', style="rounded,dashed"' : "";
      const label = lines.map(dotText).join("\\n");
      return `  n${at} [label="${label}", fillcolor="${fill}", color="${stroke}"${dashed}];`;
    }),
    ...edges.map(({ from, to, label, dashed }) =>
      `  n${from} -> n${to} [label="${dotText(label)}"${dashed ? ", style=dashed" : ""}];`
    ),
    "}\n",
  ].join("\n");
}

export function flowMermaid(flow: Flow): string {
  const { nodes, edges } = buildDiagram(flow);
  return [
    "flowchart TD",
    ...nodes.map(({ lines, tone }, at) =>
      `  n${at}["${lines.map(mermaidText).join("<br/>")}"]:::${tone}`
    ),
    ...edges.map(({ from, to, label, dashed }) =>
      `  n${from} ${dashed ? "-.->" : "-->"}${label && `|"${mermaidText(label)}"|`} n${to}`
    ),
    ...Object.entries(COLOURS).map(([tone, [fill, stroke]]) =>
      `  classDef ${tone} fill:${fill},stroke:${stroke},color:#1a1f27` +
      (tone === "idle" ? ",stroke-dasharray:4 3" : "")
    ),
    "",
  ].join("\n");
}

/** Graphviz reads backslash escapes and HTML entities in a quoted label. */
function dotText(text: string): string {
  return printable(text).replaceAll("&", "&amp;").replace(/["\\]/g, "\\$&");
}

function buildDiagram(flow: Flow): Diagram {
  return flow.research ? lineage(flow.research.results) : taskDiagram(mainGraph(flow)?.tasks ?? []);
}

function node(tone: Tone, ...lines: string[]): Diagram["nodes"][number] {
  return { tone, lines: lines.filter(Boolean).map((line) => clip(line, LINE_LENGTH)) };
}

function taskDiagram(tasks: FlowTask[]): Diagram {
  return {
    nodes: tasks.map((task) => {
      const { tone, label } = statusLook(task.status);
      const facts = [label, durationText(task), costText(task)].filter(Boolean).join(", ");
      return node(tone, task.name, foldedKind(task), facts, task.over && tallyText(task.steps));
    }),
    edges: listEdges(tasks).map((edge) => ({ ...edge, dashed: isUntaken(edge, tasks) })),
  };
}

/** Each candidate hangs from the state that it started from. */
function lineage(results: FlowResult[]): Diagram {
  const edges: Diagram["edges"] = [];
  const places = new Map(results.map(({ id }, at) => [id, at]));
  let best: number | undefined;
  results.forEach(({ role, parent }, at) => {
    // A new series, an epilogue and a turn that died record no parent.
    const from = parent === undefined ? best : places.get(parent);
    const advances = role === "baseline" || role === "kept";
    if (from !== undefined) edges.push({ from, to: at, label: "", dashed: !advances });
    if (advances) best = at;
  });
  const nodes = results.map((result) =>
    node(ROLES[result.role].tone, resultText(result), result.note)
  );
  return { nodes, edges };
}
