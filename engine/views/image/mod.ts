// A plan's graph as a PNG. The renderer and its font ship with Crucible, so it looks the same anywhere.

import { initWasm, Resvg } from "@resvg/resvg-wasm";
import { h } from "preact";
import { renderToString } from "preact-render-to-string";
import { dependencyOrder } from "../../../dsl/plan/graph.ts";
import type { Workflow } from "../../../dsl/plan/types.ts";
import { assetPath } from "../../base/assets.ts";
import { admittedTask } from "../../runtime/executor/admission.ts";
import { GraphPicture } from "../components/graph.tsx";
import { plannedTasks } from "../flow/mod.ts";

const MAX_PIXELS = 16e6;

/** The renderer knows no CSS variables. With no outcomes to show, colour tells the kind of task. */
const STYLE = `<style>
  text { font-size: 10px; fill: #626b79 }
  .name { font-size: 12.5px; fill: #1a1f27 }
  .mark { font-size: 12px }
  .box { fill: #f3f4f6; stroke: #949ca9 }
  [data-kind="agent"] .box { fill: #e8effe; stroke: #2a5fd7 }
  [data-kind="route"] .box { fill: #fdf3dc; stroke: #8f5e00 }
  .line { fill: none; stroke: #949ca9; stroke-width: 1.4 }
  .head { fill: #949ca9 }
  .revise .line { stroke-dasharray: 5 3 }
  .edge text { fill: #1a1f27; stroke: #fff; stroke-width: 6; stroke-linejoin: round; paint-order: stroke; text-anchor: middle }
</style>`;

let loaded: Promise<void> | undefined;

export async function planPng(workflow: Workflow): Promise<Uint8Array> {
  await (loaded ??= initWasm(Deno.readFileSync(assetPath("resvg.wasm"))));
  const tasks = plannedTasks(dependencyOrder(workflow.tasks).map((task) => admittedTask(task, "")));
  const svg = renderToString(h(GraphPicture, { tasks })).replace(">", `>${STYLE}`)
    // Text may hold these; XML may not.
    .replace(/[\ufffe\uffff]/g, "\ufffd");
  const [, width, height] = svg.match(/ width="(\d+)" height="(\d+)"/)!.map(Number);
  const renderer = new Resvg(svg, {
    background: "#ffffff",
    fitTo: { mode: "zoom", value: Math.min(2, Math.sqrt(MAX_PIXELS / (width * height))) },
    font: { fontBuffers: [Deno.readFileSync(assetPath("DejaVuSans.ttf"))] },
  });
  const image = renderer.render();
  try {
    return image.asPng();
  } finally {
    image.free();
    renderer.free();
  }
}

const KITTY_CHUNK = 4096;

/** Nothing if the terminal is not known to show pictures. A multiplexer would swallow them. */
export function inlineImage(
  png: Uint8Array,
  env: Record<string, string | undefined>,
): string | undefined {
  const { TERM = "", TERM_PROGRAM = "", LC_TERMINAL, TMUX, STY } = env;
  if (TMUX || STY || /^(screen|tmux)/.test(TERM)) return;
  if (/kitty|ghostty/.test(TERM)) return kitty(png.toBase64());
  if (/^(iTerm\.app|WezTerm)$/.test(TERM_PROGRAM) || LC_TERMINAL === "iTerm2") {
    return `\x1b]1337;File=inline=1;size=${png.length}:${png.toBase64()}\x07`;
  }
}

function kitty(data: string): string {
  let sequence = "";
  for (let at = 0; at < data.length; at += KITTY_CHUNK) {
    const more = Number(at + KITTY_CHUNK < data.length);
    const keys = `${at === 0 ? "a=T,f=100,q=2," : ""}m=${more}`;
    sequence += `\x1b_G${keys};${data.slice(at, at + KITTY_CHUNK)}\x1b\\`;
  }
  return sequence;
}
