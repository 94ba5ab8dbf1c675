// The task graph, coloured by outcome. A fan-out or a run of rounds is one stacked box.

import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { printable } from "../../base/text/format.ts";
import { type Edge, isUntaken, listEdges } from "../flow/edges.ts";
import type { FlowTask } from "../flow/types.ts";
import { countByStatus, durationText, foldedKind, statusLook, tallyText } from "../flow/wording.ts";
import { type Linking, linkTo } from "./basics.tsx";
import { fitted, type Layout, layOut, nameRoom, NODE_HEIGHT, type Point } from "./layout.ts";

const MAX_BOXES = 600;
const LABEL_LETTERS = 28;
const CAPTION_PX = 5.7;
/** A graph up to this wide shrinks to fit a desktop page. A wider one scrolls. */
const SHRINKS_UP_TO = 1500;

export interface GraphProps extends Linking<FlowTask> {
  /** In dependency order: a FlowGraph's tasks, or `plannedTasks(...)`. */
  tasks: FlowTask[];
}

export function Graph(props: GraphProps): VNode {
  return (
    <div class="graph-frame" tabIndex={0}>
      <GraphPicture {...props} />
    </div>
  );
}

export function GraphPicture({ tasks: all, ...linking }: GraphProps): VNode {
  const tasks = all.slice(0, MAX_BOXES);
  const names = tasks.map(({ name }) => printable(name));
  const edges = listEdges(tasks)
    .map((edge) => ({ ...edge, label: fitted(printable(edge.label), LABEL_LETTERS) }));
  const layout = useMemo(() => layOut(names, edges), [JSON.stringify([names, edges])]);
  const { width, boxes, routes } = layout;
  const top = routes || all.length === 0 ? 0 : 24;
  const height = layout.height + top;
  return (
    <svg
      xmlns="http://www.w3.org/2000/svg"
      class={width <= SHRINKS_UP_TO ? "graph shrinks" : "graph"}
      viewBox={`0 ${-top} ${width} ${height}`}
      width={width}
      height={height}
      role="group"
      aria-label="Task graph"
    >
      {top > 0 && (
        <text class="caption" x="10" y="-6">
          Too large to draw with arrows: {tasks.length} of {all.length}{" "}
          tasks, in the order they run.
        </text>
      )}
      {routes?.map((route, at) => (
        <Arrow key={at} edge={edges[at]} route={route} untaken={isUntaken(edges[at], tasks)} />
      ))}
      {tasks.map((task, at) => (
        <a key={task.id} {...linkTo(task, linking)}>
          <Box task={task} box={boxes[at]} />
        </a>
      ))}
    </svg>
  );
}

function Box({ task, box }: { task: FlowTask; box: Layout["boxes"][number] }): VNode {
  const { tone, mark, label } = statusLook(task.status);
  const name = printable(task.name);
  const outcome = task.status === "pending"
    ? ""
    : task.status === "pass"
    ? (task.steps.length > 1 ? "" : durationText(task))
    : label;
  const caption = [foldedKind(task), outcome || (!task.required && "advisory")].filter(Boolean);
  const size = { width: box.width, height: NODE_HEIGHT, rx: 8 };
  const about = [label, tallyText(task.steps), !task.required && "advisory"].filter(Boolean);
  return (
    <g class={`node ${tone}`} data-kind={task.kind} transform={`translate(${box.x} ${box.y})`}>
      <title>{`${name}: ${about.join("; ")}`}</title>
      {(task.over || task.steps.length > 1) && <rect class="box" x="4" y="4" {...size} />}
      <rect class="box" {...size} />
      <text class="mark" x="12" y="22" aria-hidden="true">{mark}</text>
      <text class="name" x="30" y="22">{fitted(name, nameRoom(box.width))}</text>
      <text class="caption" x="12" y="39">
        {fitted(caption.join(" · "), (box.width - 14) / CAPTION_PX)}
      </text>
      <Shares task={task} width={box.width - 24} />
    </g>
  );
}

/** A strip divided by what became of the task's instances or rounds. */
function Shares(
  { task: { steps, instances = 0 }, width }: { task: FlowTask; width: number },
): VNode {
  const unit = width / Math.max(steps.length, instances);
  let end = 12;
  const shares = steps.length < 2 ? [] : countByStatus(steps).map(({ look, count }) => {
    const x = end;
    end += count * unit;
    const size = { width: Math.max(2, count * unit - 1), height: 3 };
    return <rect key={look.label} class={`bar ${look.tone}`} x={x} y="44" {...size} />;
  });
  return <>{shares}</>;
}

interface ArrowProps {
  edge: Edge;
  route: NonNullable<Layout["routes"]>[number];
  untaken: boolean;
}

function Arrow({ edge, route: { points, label }, untaken }: ArrowProps): VNode {
  const [before, tip] = points.slice(-2);
  const angle = Math.round(Math.atan2(tip.y - before.y, tip.x - before.x) * 180 / Math.PI);
  return (
    <g class={["edge", untaken && "untaken", edge.revise && "revise"].filter(Boolean).join(" ")}>
      <path class="line" d={curveThrough(points)} />
      <path
        class="head"
        d="M0 0L-7 -3.5V3.5z"
        transform={`translate(${xy(tip)}) rotate(${angle})`}
      />
      {edge.label && <text x={label.x} y={label.y + 4}>{edge.label}</text>}
    </g>
  );
}

function curveThrough(points: Point[]): string {
  const midway = (at: number) =>
    xy({ x: (points[at].x + points[at + 1].x) / 2, y: (points[at].y + points[at + 1].y) / 2 });
  const bends = points.slice(1, -1).map((point, at) => `Q${xy(point)} ${midway(at + 1)}`);
  return `M${xy(points[0])}L${midway(0)}${bends.join("")}L${xy(points.at(-1)!)}`;
}

function xy({ x, y }: Point): string {
  return `${x.toFixed(1)} ${y.toFixed(1)}`;
}
