// Score by iteration: the tree of candidates, the best so far, and the interval of each noisy decision.

import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { Direction } from "../../../dsl/plan/types.ts";
import { clip } from "../../base/text/format.ts";
import type { FlowResult } from "../flow/types.ts";
import { resultText, ROLES, scoreText } from "../flow/wording.ts";
import { type Linking, linkTo, percent } from "./basics.tsx";
import { fitScale, roundTicks, tickText } from "./scale.ts";

const PLOT = { top: 12, height: 190, noScore: 230, axis: 254 };
const FEW = 12;
const CROWDED = 80;

interface Props extends Pick<Linking<FlowResult>, "hrefOf" | "selected"> {
  results: FlowResult[];
  direction?: Direction;
}

interface Place {
  x(iter: number): string;
  y(score: number): number;
}

interface Drawing extends Place {
  crowded: boolean;
  marks: VNode;
  legend: VNode;
}

/** While the results and `hrefOf` stay the same, selecting moves one ring and redraws nothing. */
export function ScoreChart({ results, direction, hrefOf, selected }: Props): VNode {
  const drawing = useMemo(() => draw({ results, direction, hrefOf }), [results, direction, hrefOf]);
  if (!drawing) return <p class="muted">Nothing has been scored yet.</p>;
  const chosen = results.find(({ id, role }) => id === selected && role !== "epilogue");
  return (
    <figure class={drawing.crowded ? "chart crowded" : "chart"}>
      <svg width="100%" height={PLOT.axis + 6} role="group" aria-label="Score by iteration">
        {drawing.marks}
        {chosen && <circle class="chosen" {...markPosition(chosen, drawing)} r="8" />}
      </svg>
      {drawing.legend}
    </figure>
  );
}

function markPosition({ iter, score }: FlowResult, { x, y }: Place): { cx: string; cy: number } {
  return { cx: x(iter), cy: score === null ? PLOT.noScore : y(score) };
}

function draw({ results: all, direction, hrefOf }: Props): Drawing | undefined {
  const results = all.filter(({ role }) => role !== "epilogue");
  const values = results.flatMap((result) =>
    [result.score ?? [], errorBar(result, direction) ?? []].flat()
  );
  if (values.length === 0) return;
  const scale = fitScale(values);
  const last = results.reduce((most, { iter }) => Math.max(most, iter), 1);
  const x = (iter: number) => percent(0.02 + 0.96 * iter / last);
  const y = (score: number) =>
    Number((PLOT.top + PLOT.height * (1 - scale.share(score))).toFixed(1));
  const crowded = results.length > CROWDED;
  const labelled = results.length <= FEW;
  const roles = new Set(results.map(({ role }) => role));
  const marks = (
    <g>
      <Gridlines ticks={scale.ticks} y={y} />
      {roles.has("failed") && <text class="tick end" x="-8" y={PLOT.noScore + 4}>no score</text>}
      {roundTicks(0, last).filter(Number.isInteger).map((iter) => (
        <text key={iter} class="tick" x={x(iter)} y={PLOT.axis}>{iter}</text>
      ))}
      <Lineage results={results} x={x} y={y} />
      <BestSoFar results={results} last={last} x={x} y={y} />
      {results.map((result) => {
        const { role, score, note } = result;
        const range = errorBar(result, direction);
        const at = markPosition(result, { x, y });
        return (
          <a
            key={result.id}
            class={`point ${role} ${ROLES[role].tone}`}
            tabIndex={-1}
            {...linkTo(result, { hrefOf })}
          >
            <title>{`${resultText(result)}\n${clip(note, 200)}`}</title>
            {range && (
              <line class="interval" x1={at.cx} x2={at.cx} y1={y(range[0])} y2={y(range[1])} />
            )}
            {labelled && role === "kept" && score !== null && (
              <text class="value" x={at.cx} dx={range ? -15 : -9} y={at.cy + 13}>
                {scoreText(score, result.margin)}
              </text>
            )}
            {role === "failed"
              ? <text x={at.cx} y={at.cy + 4}>✗</text>
              : <circle {...at} r={(crowded ? 2 : 4.5) + (role === "discarded" ? 0 : 1)} />}
          </a>
        );
      })}
    </g>
  );
  const legend = (
    <figcaption class="legend">
      {[...roles].map((role) => (
        <span key={role} class={ROLES[role].tone}>
          <b>{role === "kept" ? "●" : ROLES[role].mark}</b> {ROLES[role].label}
        </span>
      ))}
      <span class="good">
        <b>━</b> best so far
      </span>
      <span class="muted">
        <b>─</b> from its parent
      </span>
      {results.some(({ interval }) => interval) && (
        <span>
          <b class="muted">▮</b> 95% interval
        </span>
      )}
      {scale.log && <span>logarithmic scale</span>}
    </figcaption>
  );
  return { x, y, crowded, marks, legend };
}

/** Joins each scored candidate to its parent, and with dashes to what it was combined with. */
function Lineage({ results, ...place }: Place & { results: FlowResult[] }): VNode {
  const scored = new Map(results.flatMap((it) => it.score === null ? [] : [[it.id, it]]));
  const edges = [...scored.values()].flatMap((child) =>
    (["parent", "mate"] as const).flatMap((kind) => {
      const other = scored.get(child[kind] ?? "");
      // In a crowd, the many dead ends from the best would hide the lines that lead somewhere.
      const isPlain = results.length > CROWDED && child.role !== "kept" &&
        other?.role !== "discarded";
      if (!other || isPlain) return [];
      const [from, to] = [markPosition(other, place), markPosition(child, place)];
      return (
        <line key={kind + child.id} class={kind} x1={from.cx} y1={from.cy} x2={to.cx} y2={to.cy} />
      );
    })
  );
  return <g class="lineage">{edges}</g>;
}

/** Steps from keep to keep. The line breaks where a new baseline opens a segment. */
function BestSoFar(
  { results, last, x, y }: Place & { results: FlowResult[]; last: number },
): VNode {
  const bests = results.filter(({ role }) => role === "kept" || role === "baseline");
  const steps = bests.map(({ id, iter, score, segment }, at) => {
    if (score === null) return null;
    const next = bests.at(at + 1);
    const until = x(next?.iter ?? last);
    return (
      <g key={id}>
        <line x1={x(iter)} x2={until} y1={y(score)} y2={y(score)} />
        {next?.segment === segment && (
          <line x1={until} x2={until} y1={y(score)} y2={y(next.score ?? score)} />
        )}
      </g>
    );
  });
  return <g class="best">{steps}</g>;
}

/** The interval is of the gain over the best. Here it is put around the candidate's own score. */
function errorBar(
  { score, effect, interval }: FlowResult,
  direction?: Direction,
): number[] | undefined {
  if (score === null || effect === undefined || !interval?.every(Number.isFinite)) return;
  return interval.map((gain) => score + (direction === "higher" ? gain - effect : effect - gain));
}

export function Gridlines({ ticks, y }: { ticks: number[] } & Pick<Place, "y">): VNode {
  const lines = ticks.map((tick) => (
    <g key={tick}>
      <line class="grid" x2="100%" y1={y(tick)} y2={y(tick)} />
      <text class="tick end" x="-8" y={y(tick) + 4}>{tickText(tick)}</text>
    </g>
  ));
  return <>{lines}</>;
}
