// What a search has bought: the best score against spend, and the Pareto front.

import type { VNode } from "preact";
import { dollars, figure } from "../../base/text/format.ts";
import type { FlowResearch, FlowResult } from "../flow/types.ts";
import { resultText, ROLES } from "../flow/wording.ts";
import { type Linking, linkTo, percent } from "./basics.tsx";
import { fitScale, tickText } from "./scale.ts";
import { Gridlines } from "./score_chart.tsx";

const PLOT = { top: 12, height: 150, axis: 186 };

type Props = Pick<Linking<FlowResult>, "hrefOf"> & { research: FlowResearch };

interface Point {
  result: FlowResult;
  x: number;
  text: string;
}

export function hasSpendChart({ results }: FlowResearch): boolean {
  return results.some(({ cost_usd }) => cost_usd) &&
    results.some(({ role, score }) => role === "kept" && score !== null);
}

export function SpendChart({ research: { results }, hrefOf }: Props): VNode {
  let spent = 0;
  const points = results.flatMap((result) => {
    spent += result.cost_usd ?? 0;
    const isBest = result.role === "kept" || result.role === "baseline";
    return isBest && result.score !== null
      ? { result, x: spent, text: `after ${dollars(spent)}` }
      : [];
  });
  return <Steps points={points} until={spent} label="US dollars spent" hrefOf={hrefOf} />;
}

/** The score against each other objective in turn. */
export function FrontChart({ research: { front, results }, hrefOf }: Props): VNode {
  const byId = new Map(results.map((result) => [result.id, result]));
  const charts = front!.objectives.map((label, at) => {
    const points = front!.points.filter(({ values }) => Number.isFinite(values[at])).map((
      { result, values },
    ) => ({ result: byId.get(result)!, x: values[at], text: `${label} ${figure(values[at])}` }));
    return points.length > 0 && <Steps key={label} points={points} label={label} hrefOf={hrefOf} />;
  });
  return <div>{charts}</div>;
}

/** With `until`, each point's score holds up to the next point, and the last one's up to there. */
function Steps(
  { points, until, label, hrefOf }: Pick<Props, "hrefOf"> & {
    points: Point[];
    until?: number;
    label: string;
  },
): VNode {
  const across = fitScale([...points.map(({ x }) => x), until ?? points[0].x]);
  const up = fitScale(points.map(({ result }) => result.score!));
  const x = (value: number) => percent(0.02 + 0.96 * across.share(value));
  const y = (score: number) => Number((PLOT.top + PLOT.height * (1 - up.share(score))).toFixed(1));
  return (
    <figure class="chart">
      <svg width="100%" height={PLOT.axis + 6} role="group" aria-label={`Score against ${label}`}>
        <Gridlines ticks={up.ticks} y={y} />
        {across.ticks.map((tick) => (
          <text key={tick} class="tick" x={x(tick)} y={PLOT.axis}>{tickText(tick)}</text>
        ))}
        {until !== undefined && points.map((point, at) => {
          const next = points.at(at + 1);
          const [level, end] = [y(point.result.score!), x(next?.x ?? until)];
          return (
            <g key={point.result.id} class="best">
              <line x1={x(point.x)} x2={end} y1={level} y2={level} />
              {next?.result.role === "kept" && (
                <line x1={end} x2={end} y1={level} y2={y(next.result.score!)} />
              )}
            </g>
          );
        })}
        {points.map(({ result, text, ...at }) => (
          <a
            key={result.id}
            class={`point ${result.role} ${ROLES[result.role].tone}`}
            tabIndex={-1}
            {...linkTo(result, { hrefOf })}
          >
            <title>{`${resultText(result)}\n${text}`}</title>
            <circle cx={x(at.x)} cy={y(result.score!)} r="5" />
            {until === undefined && (
              <text class="value" x={x(at.x)} dx="-9" y={y(result.score!) + 13}>
                {result.label}
              </text>
            )}
          </a>
        ))}
      </svg>
      <figcaption class="legend muted">{label}</figcaption>
    </figure>
  );
}
