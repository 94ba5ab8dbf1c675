// A loop's candidates, each with its diff and the tasks behind it.

import type { VNode } from "preact";
import { objectOf } from "../../../dsl/json.ts";
import { clip, formatElapsed, printable } from "../../base/text/format.ts";
import { metricText } from "../../journal/metric_text.ts";
import type { Standing } from "../../journal/standing.ts";
import type { FlowGraph, FlowResult } from "../flow/types.ts";
import { costText, ROLES, scoreText } from "../flow/wording.ts";
import { Badge, Facts, Fold, TextBlock } from "./basics.tsx";
import { Diff } from "./diff.tsx";
import { Part, TaskList } from "./tasks.tsx";

const GIST_LENGTH = 200;

export function ResultList(
  { results, graphs }: { results: FlowResult[]; graphs: FlowGraph[] },
): VNode {
  return (
    <div class="folds">
      {results.map((result) => (
        <Fold key={result.id} id={result.id} summary={<Summary result={result} />}>
          <ResultDetail
            result={result}
            graphs={graphs}
            noteShown={result.note.length <= GIST_LENGTH}
          />
        </Fold>
      ))}
    </div>
  );
}

/** Given the flow's `graphs`, it lists the result's tasks too. */
export function ResultDetail(
  { result, graphs, noteShown }: { result: FlowResult; graphs?: FlowGraph[]; noteShown?: boolean },
): VNode {
  const { note, effect, interval, secs, diff, graph, steering, metrics, output } = result;
  const description = result.candidate_md;
  const figures = Object.entries(metrics ?? {}).map(([name, it]) =>
    [printable(name), metricText(it)] as const
  );
  return (
    <div class="detail">
      <Facts
        of={{
          "decision": result.decision,
          "gain": effect !== undefined && gainText(effect),
          "95% interval": interval?.map(gainText).join(" to "),
          "took": secs !== undefined && formatElapsed(secs),
          "cost": costText(result),
          "commit": result.commit?.slice(0, 10),
        }}
      />
      {note && !noteShown && <p class={`callout ${ROLES[result.role].tone}`}>{printable(note)}</p>}
      <Part title="Steered by">{steering && <TextBlock text={steering.join("\n\n")} />}</Part>
      <Part title="Description">
        {description && !note.includes(description.trim()) && <TextBlock text={description} />}
      </Part>
      <Part title="Metrics">{metrics && <Facts of={objectOf(figures)} />}</Part>
      <Part title="Output">{output && <TextBlock text={output} />}</Part>
      <Part title="Diff">{diff && <Diff patch={diff} />}</Part>
      <Part title="Tasks">
        {graphs && graph !== undefined && <TaskList steps={graphs[graph].tasks} />}
      </Part>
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
