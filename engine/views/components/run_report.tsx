// A whole run on one page.

import type { VNode } from "preact";
import { clip, printable } from "../../base/text/format.ts";
import { mainGraph } from "../flow/model.ts";
import type { Flow, FlowResearch } from "../flow/types.ts";
import { LANES, verdictLook } from "../flow/wording.ts";
import { Badge, Card, Facts, Links, TextBlock } from "./basics.tsx";
import { CostBreakdown } from "./cost.tsx";
import { Graph } from "./graph.tsx";
import { HoldoutCallout, ResultList } from "./results.tsx";
import { RunStats } from "./run_stats.tsx";
import { ScoreChart } from "./score_chart.tsx";
import { FrontChart, hasSpendChart, SpendChart } from "./search_charts.tsx";
import { TaskList } from "./tasks.tsx";
import { Timeline } from "./timeline.tsx";

export function RunReport({ flow }: { flow: Flow }): VNode {
  const { research, graphs, notes } = flow;
  const graph = mainGraph(flow);
  const claimed = new Set(research?.results.map(({ graph }) => graph));
  const unclaimed = graphs.filter((_, at) => !claimed.has(at)).flatMap(({ tasks }) => tasks);
  return (
    <>
      <RunHeader flow={flow} />
      <RunStats flow={flow} />
      {research && <Research flow={flow} research={research} />}
      {graph && (
        <Card
          title="Graph"
          aside={research ? `iteration ${graph.iter}` : "choose a task to see its output"}
        >
          <Graph tasks={graph.tasks} />
        </Card>
      )}
      <Card title="Timeline">
        <Timeline graphs={graphs} now={flow.updated_at} />
      </Card>
      {(flow.spent_usd > 0 || flow.cost_unknown) && (
        <Card title="Cost">
          <CostBreakdown flow={flow} />
        </Card>
      )}
      {unclaimed.length > 0 && (
        <Card title={research ? "Not yet decided" : "Tasks"}>
          <TaskList steps={unclaimed} />
        </Card>
      )}
      {notes.length > 0 && (
        <Card title="Notes">
          <TextBlock text={notes.join("\n")} />
        </Card>
      )}
      <Facts
        of={{ run: flow.run_id, workspace: flow.workspace, commit: flow.commit?.slice(0, 10) }}
      />
    </>
  );
}

function RunHeader({ flow }: { flow: Flow }): VNode {
  const { research, started_at, reason } = flow;
  const started = started_at &&
    `${new Date(started_at).toISOString().slice(0, 16).replace("T", " ")} UTC`;
  const params = Object.entries(flow.params).map((
    [name, value],
  ) => [name, clip(String(value), 200)]);
  return (
    <header class="run-header">
      <div class="run-title">
        <h1>{flow.pack || "Run"}</h1>
        <Badge look={verdictLook(flow)} />
      </div>
      <p class="muted">
        {[LANES[flow.lane], started, printable(reason)].filter(Boolean).join(" · ")}
      </p>
      {research?.goal && <p class="goal">{printable(clip(research.goal, 600))}</p>}
      {params.length > 0 && <Facts of={Object.fromEntries(params)} />}
      <Links urls={research?.pull_requests} />
    </header>
  );
}

function Research({ flow, research }: { flow: Flow; research: FlowResearch }): VNode {
  const { results, direction, objective, standing } = research;
  return (
    <>
      <HoldoutCallout holdout={standing?.holdout} />
      {flow.lane === "scored" && (
        <Card
          title="Score by iteration"
          aside={direction && `${objective}, ${direction} is better`}
        >
          <ScoreChart results={results} direction={direction} />
        </Card>
      )}
      {hasSpendChart(research) && (
        <Card title="Best score by spend">
          <SpendChart research={research} />
        </Card>
      )}
      {research.front && (
        <Card title="Pareto front" aside="take one with crucible adopt --candidate">
          <FrontChart research={research} />
        </Card>
      )}
      {results.length > 0 && (
        <Card title="Candidates" aside="open one to see its diff">
          <div class={results.length > 40 ? "long" : undefined}>
            <ResultList results={results} graphs={flow.graphs} />
          </div>
        </Card>
      )}
    </>
  );
}
