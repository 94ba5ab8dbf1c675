// A loop's candidates, each with its diff and the tasks behind it.

import type { VNode } from "preact";
import { clip, formatElapsed } from "../../base/text/format.ts";
import { printable } from "../../base/text/terminal.ts";
import { metricText } from "../../journal/metric_text.ts";
import type { Standing } from "../../journal/standing.ts";
import type { FlowGraph, FlowResult } from "../flow/types.ts";
import { costText, ROLES, scoreText } from "../flow/wording.ts";
import { Badge, Fold, TextBlock } from "./basics.tsx";
import { Diff } from "./diff.tsx";
import { Facts, Part, TaskList, type TaskListProps } from "./tasks.tsx";

const GIST_LENGTH = 200;

interface Behind extends Omit<TaskListProps, "steps"> {
  /** The flow's graphs. */
  graphs: FlowGraph[];
}

export function ResultList({ results, ...behind }: Behind & { results: FlowResult[] }): VNode {
  return (
    <div class="folds">
      {results.map((result) => (
        <Fold
          key={result.id}
          id={result.id}
          lazy={behind.lazy}
          summary={<Summary result={result} />}
        >
          {() => (
            <ResultDetail
              result={result}
              noteShown={result.note.length <= GIST_LENGTH}
              {...behind}
            />
          )}
        </Fold>
      ))}
    </div>
  );
}

export function ResultDetail(
  { result, graphs, noteShown, ...list }: Behind & { result: FlowResult; noteShown?: boolean },
): VNode {
  const { note, effect, interval, secs, diff, graph, candidate_md: description } = result;
  return (
    <div class="detail">
      <Facts
        facts={[
          ["decision", result.decision],
          ["gain", effect !== undefined && gainText(effect)],
          ["95% interval", interval?.map(gainText).join(" to ")],
          ["took", secs !== undefined && formatElapsed(secs)],
          ["cost", costText(result)],
          ["commit", result.commit?.slice(0, 10)],
        ]}
      />
      {note && !noteShown && <p class={`callout ${ROLES[result.role].tone}`}>{printable(note)}</p>}
      {result.steering && (
        <Part title="Steered by">
          <TextBlock text={result.steering.join("\n\n")} />
        </Part>
      )}
      {description && !note.includes(description.trim()) && (
        <Part title="Description">
          <TextBlock text={description} />
        </Part>
      )}
      {result.metrics && (
        <Part title="Metrics">
          <Facts
            facts={Object.entries(result.metrics).map((
              [name, metric],
            ) => [printable(name), printable(metricText(metric))])}
          />
        </Part>
      )}
      {result.output && (
        <Part title="Output">
          <TextBlock text={result.output} />
        </Part>
      )}
      {diff && (
        <Part title="Diff">
          <Diff patch={diff} />
        </Part>
      )}
      {graph !== undefined && (
        <Part title="Tasks">
          <TaskList steps={graphs[graph].tasks} {...list} />
        </Part>
      )}
    </div>
  );
}

export function HoldoutCallout({ holdout }: Pick<Standing, "holdout">): VNode | null {
  if (!holdout) return null;
  const said = holdout.gain === null && holdout.best !== null
    ? "Could not compare: the holdout gives the baseline no score."
    : holdout.follows
    ? "The holdout follows the judge: the gain holds on cases that the agent never saw."
    : "The holdout does not follow the judge, so the gain may hold only for the cases that the agent could see.";
  return (
    <p class={holdout.follows && holdout.gain !== null ? "callout good" : "callout warn"}>
      {said}
      {holdout.note && ` It said: ${printable(holdout.note)}`}
    </p>
  );
}

/** Signed, and to no more digits than a noisy judge can support. */
function gainText(gain: number): string {
  return `${gain > 0 ? "+" : ""}${scoreText(gain && Number(gain.toPrecision(3)))}`;
}

function Summary({ result: { label, role, note, score, margin } }: { result: FlowResult }): VNode {
  return (
    <>
      <span class="fold-index number muted">{label}</span>
      <Badge look={ROLES[role]} />
      <span class="fold-gist whole">{printable(clip(note, GIST_LENGTH))}</span>
      <span class={role === "kept" ? "number strong" : "number muted"}>
        {score !== null && scoreText(score, margin)}
      </span>
    </>
  );
}
