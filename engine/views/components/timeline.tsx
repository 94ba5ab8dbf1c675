// When each task ran. A task has one row, whatever its instances, rounds and iterations.

import type { VNode } from "preact";
import { formatElapsed } from "../../base/text/format.ts";
import type { FlowGraph, FlowStep } from "../flow/types.ts";
import { durationText, statusLook } from "../flow/wording.ts";
import { type Linking, linkTo, Omitted, percent } from "./basics.tsx";

const MAX_ROWS = 100;
const MAX_LANES = 8;
const ROW_HEIGHT = 16;

export interface TimelineProps extends Linking<FlowStep> {
  graphs: FlowGraph[];
  /** Where steps that are still open end: the flow's `updated_at`. */
  now: number;
}

export function Timeline({ graphs, now, ...linking }: TimelineProps): VNode {
  const steps = graphs.flatMap(({ tasks }) => tasks)
    .flatMap((task): FlowStep[] => task.steps.length > 0 ? task.steps : [task])
    .filter(({ started_at }) => started_at !== undefined)
    .sort((a, b) => a.started_at! - b.started_at!);
  if (steps.length === 0) return <p class="muted">No task has started.</p>;
  const start = steps[0].started_at!;
  const span = steps.reduce((most, { ended_at = now }) => Math.max(most, ended_at - start), 1);
  const rows = [...Map.groupBy(steps, ({ node }) => node)];
  const tick = (ms: number) => span < 1000 ? `${Math.round(ms)}ms` : formatElapsed(ms / 1000);
  return (
    <>
      <div class="bars">
        {rows.slice(0, MAX_ROWS).map(([node, steps]) => (
          <div key={node} class="bars-row">
            <span title={node}>{node}</span>
            <Spans steps={steps} start={start} span={span} now={now} linking={linking} />
          </div>
        ))}
        <div class="bars-row">
          <span />
          <div class="axis">
            <span>0</span>
            <span>{tick(span / 2)}</span>
            <span>{tick(span)}</span>
          </div>
        </div>
      </div>
      <Omitted count={rows.length - MAX_ROWS} what="tasks" />
    </>
  );
}

interface SpansProps {
  steps: FlowStep[];
  start: number;
  span: number;
  now: number;
  linking: Linking<FlowStep>;
}

function Spans({ steps, start, span, now, linking }: SpansProps): VNode {
  const busyUntil: number[] = [];
  const lanes = steps.map(({ started_at, ended_at = now }, at) => {
    const free = busyUntil.findIndex((end) => end <= started_at!);
    const lane = free >= 0
      ? free
      : busyUntil.length < MAX_LANES
      ? busyUntil.length
      : at % MAX_LANES;
    busyUntil[lane] = ended_at;
    return lane;
  });
  const thinnest = Math.min(0.003, 0.1 / steps.length);
  const pitch = Math.max(4, ROW_HEIGHT / busyUntil.length);
  return (
    <svg class="track" width="100%" height={pitch * busyUntil.length}>
      {steps.map((step, at) => {
        const { name, iter, started_at, ended_at = now } = step;
        const { tone, label } = statusLook(step.status);
        return (
          <a key={step.id} tabIndex={-1} {...linkTo(step, linking)}>
            <title>
              {`${iter > 0 ? `iteration ${iter}, ` : ""}${name}: ${label}, ${
                durationText(step, now)
              }`}
            </title>
            <rect
              class={`bar ${tone}`}
              x={percent(Math.min(0.997, (started_at! - start) / span))}
              width={percent(Math.max(thinnest, (ended_at - started_at!) / span))}
              y={lanes[at] * pitch}
              height={busyUntil.length > 1 ? pitch - 1 : pitch}
            />
          </a>
        );
      })}
    </svg>
  );
}
