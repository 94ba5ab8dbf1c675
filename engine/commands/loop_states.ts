// The research loop's state machine, as a table or a diagram.

import { print } from "./output.ts";
import type { Command } from "./support.ts";

// The research loop's state machine, as a table or a diagram.

const STATE_FORMATS = ["markdown", "mermaid", "dot"] as const;

const STATES: [name: string, next: string[], does: string][] = [
  ["Setup", ["Preflight", "Baseline", "Head"], "Opens the workspace. A resume goes to Head."],
  ["Preflight", ["Baseline", "Done"], "Runs `[preflight]` on the untouched tree."],
  ["Baseline", ["Head", "Done"], "Snapshots the world and measures it, which opens a segment."],
  [
    "Head",
    ["Wide", "Turn", "Paused", "ParkedApproval", "Baseline", "Wrapup"],
    "Takes in steering, and checks for a stop, the ceilings and a re-scope.",
  ],
  ["Wide", ["Head", "Wrapup"], "Tries several approaches at once, and keeps the best."],
  ["Turn", ["Head", "Wrapup"], "Proposes, applies, measures, then keeps or restores."],
  ["Paused", ["Head"], "Waits for `resume`."],
  ["ParkedApproval", ["Head", "Wrapup"], "Waits for `approve`, `deny` or `--max-park`."],
  [
    "Wrapup",
    ["Epilogue", "Publish"],
    "Restores the kept state, and compares it with the baseline afresh, on the holdout too.",
  ],
  ["Epilogue", ["Wrapup"], "Runs epilogue tasks once on the kept tree."],
  ["Publish", ["Done"], "Uploads the results, and opens draft pull requests."],
  ["Done", [], "The journal ends with `shutdown`."],
];

export default function (command: Command): void {
  command
    .choice("--format <format>", "how", STATE_FORMATS, "markdown")
    .examples("crucible loop-states --format dot | dot -Tsvg > loop.svg")
    .action(({ format }) => print(loopStates(format)));
}

function loopStates(format: typeof STATE_FORMATS[number]): string {
  const edges = (arrow: string, end = "") =>
    STATES.flatMap(([name, next]) => next.map((to) => `  ${name} ${arrow} ${to}${end}`));
  const lines = {
    markdown: [
      "| From | To | What happens there |",
      "| --- | --- | --- |",
      ...STATES.map(([name, next, does]) => `| ${name} | ${next.join(", ")} | ${does} |`),
    ],
    mermaid: ["stateDiagram-v2", "  [*] --> Setup", ...edges("-->"), "  Done --> [*]"],
    dot: ["digraph loop {", "  node [shape=box, style=rounded];", ...edges("->", ";"), "}"],
  };
  return lines[format].join("\n");
}
