// The few figures that sum up a run.

import type { VNode } from "preact";
import { formatDuration } from "../../../dsl/duration.ts";
import { type Gain, gainShare, intervalText } from "../../journal/standing.ts";
import { dollars, formatElapsed, plural } from "../../base/text/format.ts";
import type { Flow, FlowResearch, FlowTask } from "../flow/types.ts";
import { scoreText, tallyText } from "../flow/wording.ts";
import { Meter, Stat } from "./basics.tsx";

export function RunStats({ flow }: { flow: Flow }): VNode {
  const { research, spent_usd, max_cost, elapsed_secs, max_secs } = flow;
  return (
    <div class="stats">
      {research
        ? <ResearchStats research={research} scored={flow.lane === "scored"} />
        : <TaskStat tasks={flow.graphs[0]?.tasks ?? []} />}
      <Stat label="Spent" value={dollars(spent_usd, flow.cost_unknown)}>
        {max_cost ? `of ${dollars(max_cost)}` : "no ceiling"}
        {max_cost ? <Meter value={spent_usd} max={max_cost} label="Cost ceiling" /> : null}
      </Stat>
      <Stat label="Time" value={formatElapsed(elapsed_secs)}>
        {max_secs ? `of ${formatDuration(max_secs)}` : "no ceiling"}
        {max_secs ? <Meter value={elapsed_secs} max={max_secs} label="Time ceiling" /> : null}
      </Stat>
    </div>
  );
}

function TaskStat({ tasks }: { tasks: FlowTask[] }): VNode {
  return <Stat label="Tasks" value={String(tasks.length)}>{tallyText(tasks)}</Stat>;
}

function ResearchStats({ research, scored }: { research: FlowResearch; scored: boolean }): VNode {
  const { standing, results, objective, iterations } = research;
  const tried = results.filter(({ role, decision }) =>
    role !== "baseline" && role !== "epilogue" && decision !== "infra-dead"
  );
  const kept = tried.filter(({ role }) => role === "kept");
  return (
    <>
      {scored && standing && (
        <GainStat label={`Best ${objective}`} gain={standing} margin={results[0]?.margin} />
      )}
      {standing?.holdout && <GainStat label="Holdout" gain={standing.holdout} />}
      <Stat label="Kept" value={`${kept.length} of ${tried.length}`}>
        in {plural(iterations, "iteration")}
      </Stat>
    </>
  );
}

function GainStat(
  { label, gain: found, margin }: { label: string; gain: Gain; margin?: number },
): VNode {
  const { baseline, best, gain, interval } = found;
  const text = (score: number | null) =>
    scoreText(score, interval ? (interval[1] - interval[0]) / 2 : margin);
  if (!gain) {
    return <Stat label={label} value={text(best)}>baseline {text(baseline)}</Stat>;
  }
  const size = gainShare(found) ?? text(Math.abs(gain));
  return (
    <Stat label={label} value={text(best)}>
      <b class={gain > 0 ? "toned good" : "toned bad"}>{size} {gain > 0 ? "better" : "worse"}</b>
      {` than ${text(baseline)}`}
      {found.interval && ` (${intervalText(found)})`}
    </Stat>
  );
}
