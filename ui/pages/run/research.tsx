// A research loop: its scores, its candidates, and the tasks behind the one that is chosen.

import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { clip, printable } from "../../../engine/base/text/format.ts";
import { Badge } from "../../../engine/views/components/basics.tsx";
import { HoldoutCallout, ResultDetail } from "../../../engine/views/components/results.tsx";
import { ScoreChart } from "../../../engine/views/components/score_chart.tsx";
import {
  FrontChart,
  hasSpendChart,
  SpendChart,
} from "../../../engine/views/components/search_charts.tsx";
import type { FlowResearch, FlowResult } from "../../../engine/views/flow/types.ts";
import { type Look, ROLES, scoreText, statusLook } from "../../../engine/views/flow/wording.ts";
import { Empty, path, Prose, Section, Tabs, useQuery, withQuery } from "../../kit/mod.ts";
import { Picker } from "../../parts/picker.tsx";
import { type Candidate, candidateName, listCandidates } from "./candidates.ts";
import type { RunView } from "./feed.ts";
import { Steering } from "./steering.tsx";
import { Tasks } from "./tasks.tsx";

export function Research({ research, ...view }: RunView & { research: FlowResearch }): VNode {
  const { run, flow } = view;
  const { results, objective, direction, goal } = research;
  const { candidate: wanted, only } = useQuery();
  const candidates = listCandidates(flow);
  const chosen = candidates.find(({ name }) => name === wanted) ??
    (run.ended_at ? candidates.find(isKept) : undefined) ?? candidates.at(0);
  const hrefOf = (candidate: string) => withQuery(path`/runs/${run.id}`, { candidate, only });
  // Most events change neither, nor does choosing, and there may be thousands of points and lines.
  const shape = [candidates.length, results.length, only, run.ended_at];
  const points = useMemo(() => ({
    results,
    hrefOf: (result: FlowResult) => hrefOf(candidateName(result, flow.graphs)),
  }), shape);
  const choices = useMemo(
    () =>
      (only ? candidates.filter(isKept) : candidates).map((candidate) => ({
        href: hrefOf(candidate.name),
        content: <Line candidate={candidate} live={!run.ended_at} />,
      })),
    shape,
  );
  return (
    <>
      {goal && (
        <p class="goal muted">
          <Prose text={printable(clip(goal, 600))} />
        </p>
      )}
      <HoldoutCallout holdout={research.standing?.holdout} />
      {flow.lane === "scored" && (
        <Section
          title="Score by iteration"
          actions={direction && <span class="muted">{objective}, {direction} is better</span>}
        >
          <ScoreChart {...points} direction={direction} selected={chosen?.result?.id} />
        </Section>
      )}
      {hasSpendChart(research) && (
        <Section title="Best score by spend">
          <SpendChart research={research} hrefOf={points.hrefOf} />
        </Section>
      )}
      {research.front && (
        <Section title="Pareto front">
          <FrontChart research={research} hrefOf={points.hrefOf} />
        </Section>
      )}
      <Steering {...view} />
      {chosen && (
        <div class="split wide card">
          <div class="stack">
            <Tabs param="only" tabs={[["", "All candidates"], ["kept", "Kept"]]} />
            <Picker label="Candidates" choices={choices} current={hrefOf(chosen.name)} />
          </div>
          <Detail candidate={chosen} live={!run.ended_at} />
        </div>
      )}
      {chosen?.graph && <Tasks {...view} graph={chosen.graph} />}
    </>
  );
}

interface CandidateProps {
  candidate: Candidate;
  live: boolean;
}

function Line({ candidate, live }: CandidateProps): VNode {
  const { result } = candidate;
  const { tone, mark, label } = lookOfCandidate(candidate, live);
  return (
    <>
      <span class={`mark toned ${tone}`} role="img" aria-label={label}>{mark}</span>
      <span class="number muted">{candidateLabel(candidate)}</span>
      <span class="name">{printable(clip(result?.note || label, 100))}</span>
      {result && result.score !== null && (
        <span class={isKept(candidate) ? "number strong" : "number muted"}>
          {scoreText(result.score, result.margin)}
        </span>
      )}
    </>
  );
}

function Detail({ candidate, live }: CandidateProps): VNode {
  const { result } = candidate;
  return (
    <section class="stack step" aria-label="Candidate">
      <header class="buttons">
        <h2>
          {result?.role === "baseline" ? "Baseline" : `Candidate ${candidateLabel(candidate)}`}
        </h2>
        <Badge look={lookOfCandidate(candidate, live)} />
        <span class="spread" />
        {result && result.score !== null && (
          <span class="strong">{scoreText(result.score, result.margin)}</span>
        )}
      </header>
      {result
        ? <ResultDetail result={result} />
        : <Empty title="Not decided">Its tasks are below.</Empty>}
    </section>
  );
}

function lookOfCandidate({ result }: Candidate, live: boolean): Look {
  return result ? ROLES[result.role] : statusLook(live ? "running" : "interrupted");
}

function candidateLabel({ result, graph }: Candidate): string {
  return printable(result?.label ?? String(graph!.iter));
}

function isKept({ result }: Candidate): boolean {
  return result?.role === "kept";
}
