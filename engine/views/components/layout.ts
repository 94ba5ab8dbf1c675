// Where a graph's boxes and arrows go. It depends only on the graph's shape, so nothing moves as
// a run goes on.

import dagre from "@dagrejs/dagre";
import type { Edge } from "../flow/edges.ts";

export const NODE_HEIGHT = 52;
const NAME_PX = 8;
const LABEL_PX = 6.4;
const MARGIN = 10;
const NODE_WIDTH = { min: 150, max: 260, padding: 46 };
/** Layered layout is far from linear. Its work grows with the boxes and the ranks that edges cross. */
const MAX_LAYERED = { nodes: 200, crossedRanks: 600 };
const PORT = { gap: 2, stub: 16, spread: 12 };
const PAGE_WIDTH = 1400;
const GRID = { columns: 6, width: 168, gap: 12 };

export interface Point {
  x: number;
  y: number;
}

export interface Layout {
  width: number;
  height: number;
  /** Top left corners, in the order of the names. */
  boxes: (Point & { width: number })[];
  /** In the order of the edges. Absent if the graph is too large and its boxes are only listed. */
  routes?: { points: Point[]; label: Point }[];
}

/** `names` come in dependency order. */
export function layOut(names: string[], edges: Edge[]): Layout {
  if (names.length === 0 || !isSmall(names.length, edges)) return grid(names.length);
  const across = layered(names, edges, "LR");
  if (across.width <= PAGE_WIDTH) return across;
  const down = layered(names, edges, "TB");
  return down.width < across.width ? down : across;
}

/** A text's width in average letters. There is no font to ask on a server. */
function lettersIn(text: string): number {
  return text.length + (text.match(/[\u2e80-\ud7ff\uff00-\uff60]/g)?.length ?? 0) +
    0.4 * (text.match(/[A-Zmw@%]/g)?.length ?? 0);
}

export function fitted(text: string, letters: number): string {
  if (lettersIn(text) <= letters) return text;
  const kept = [...text.slice(0, letters).toWellFormed()];
  while (kept.length > 0 && lettersIn(kept.join("")) > letters - 1) kept.pop();
  return `${kept.join("")}…`;
}

export function nameRoom(boxWidth: number): number {
  return (boxWidth - NODE_WIDTH.padding) / NAME_PX;
}

function isSmall(nodes: number, edges: Edge[]): boolean {
  if (nodes > MAX_LAYERED.nodes) return false;
  const ranks = new Array<number>(nodes).fill(0);
  for (const { from, to, revise } of edges) {
    if (!revise) ranks[to] = Math.max(ranks[to], ranks[from] + 1);
  }
  const crossed = edges.reduce((sum, { from, to }) => sum + Math.abs(ranks[to] - ranks[from]), 0);
  return crossed <= MAX_LAYERED.crossedRanks;
}

function layered(names: string[], edges: Edge[], rankdir: "LR" | "TB"): Layout {
  const graph = new dagre.graphlib.Graph({ multigraph: true });
  graph.setGraph({
    rankdir,
    nodesep: 20,
    edgesep: 14,
    ranksep: 48,
    marginx: MARGIN,
    marginy: MARGIN,
  });
  const boxes = names.map((name, at) => {
    const wanted = Math.ceil(lettersIn(name) * NAME_PX) + NODE_WIDTH.padding;
    const width = Math.min(NODE_WIDTH.max, Math.max(NODE_WIDTH.min, wanted));
    const box = { x: 0, y: 0, width, height: NODE_HEIGHT };
    graph.setNode(`n${at}`, box);
    return box;
  });
  const routes = edges.map(({ from, to, label, revise }, at) => {
    const size = { width: lettersIn(label) * LABEL_PX, height: label ? 16 : 0 };
    const route = { ...size, labelpos: "c" as const, x: 0, y: 0, points: [] as Point[] };
    graph.setEdge(`n${revise ? to : from}`, `n${revise ? from : to}`, route, `e${at}`);
    return route;
  });
  dagre.layout(graph);
  return {
    width: Math.ceil(graph.graph().width!),
    height: Math.ceil(graph.graph().height!),
    boxes: boxes.map(({ x, y, width }) => ({ x: x - width / 2, y: y - NODE_HEIGHT / 2, width })),
    routes: routes.map(({ points, x, y }, at) => {
      const { from, to, revise } = edges[at];
      const [first, last] = revise ? [boxes[to], boxes[from]] : [boxes[from], boxes[to]];
      const bends = points.slice(1, -1);
      const path = [
        ...port(first, 1, bends[0], rankdir),
        ...bends,
        ...port(last, -1, bends.at(-1)!, rankdir).reverse(),
      ];
      return { points: revise ? path.reverse() : path, label: { x, y } };
    }),
  };
}

/** Where an arrow meets a box, and a point just outside. Leaving along the flow keeps it off the box's neighbours. */
function port(
  box: Point & { width: number },
  side: 1 | -1,
  towards: Point,
  rankdir: "LR" | "TB",
): Point[] {
  const lean = (offset: number) => Math.max(-PORT.spread, Math.min(PORT.spread, offset / 2));
  return [PORT.gap, PORT.stub].map((out) =>
    rankdir === "LR"
      ? { x: box.x + side * (box.width / 2 + out), y: box.y + lean(towards.y - box.y) }
      : { x: box.x + lean(towards.x - box.x), y: box.y + side * (NODE_HEIGHT / 2 + out) }
  );
}

function grid(count: number): Layout {
  const { columns, width, gap } = GRID;
  return {
    width: Math.min(count, columns) * (width + gap) + 2 * MARGIN,
    height: Math.ceil(count / columns) * (NODE_HEIGHT + gap) + 2 * MARGIN,
    boxes: Array.from({ length: count }, (_, at) => ({
      x: MARGIN + (at % columns) * (width + gap),
      y: MARGIN + Math.floor(at / columns) * (NODE_HEIGHT + gap),
      width,
    })),
  };
}
