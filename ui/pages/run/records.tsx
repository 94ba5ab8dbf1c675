// The views of a whole run besides its tasks and its log.

import type { VNode } from "preact";
import type { Run, RunDetail, RunFile } from "../../../controller/api/types.ts";
import { dollars, formatElapsed, printable } from "../../../engine/base/text/format.ts";
import { Badge, JsonBlock, TextBlock } from "../../../engine/views/components/basics.tsx";
import { CostBreakdown } from "../../../engine/views/components/cost.tsx";
import { Timeline } from "../../../engine/views/components/timeline.tsx";
import { scoreText, statusLook } from "../../../engine/views/flow/wording.ts";
import {
  apiUrl,
  type Column,
  Empty,
  Facts,
  Loaded,
  path,
  Section,
  Table,
  useData,
  withQuery,
} from "../../kit/mod.ts";
import { Files, type ListedFile } from "../../parts/files.tsx";
import { planName } from "./candidates.ts";
import type { RunView } from "./feed.ts";

const SUMMARY_COLUMNS: Column<RunDetail["tasks"][number]>[] = [
  { title: "Task", class: "strong", cell: ({ task }) => printable(task) },
  { title: "Status", cell: ({ status }) => <Badge look={statusLook(status)} /> },
  { title: "Note", class: "grow muted", cell: ({ note }) => printable(note) },
  { title: "Cost", class: "number", cell: (it) => dollars(it.cost_usd, it.cost_unknown) },
  { title: "Time", class: "number", cell: ({ secs }) => formatElapsed(secs) },
];

export function TimeAndCost({ run, flow }: RunView): VNode {
  return (
    <>
      <Section title="Timeline">
        <Timeline
          graphs={flow.graphs}
          now={flow.updated_at}
          hrefOf={(step) =>
            withQuery(path`/runs/${run.id}`, {
              candidate: flow.research && planName(step),
              task: step.name,
            })}
        />
      </Section>
      <Section title="Cost">
        <CostBreakdown flow={flow} />
      </Section>
      {flow.notes.length > 0 && (
        <Section title="Notes">
          <TextBlock text={flow.notes.join("\n")} />
        </Section>
      )}
    </>
  );
}

export function listed({ id }: Run, files: RunFile[]): ListedFile[] {
  return files.map(({ key, size }) => ({
    name: key,
    size,
    url: apiUrl("/runs/{id}/files/{key}", { id, key }),
  }));
}

export function RunFiles({ run }: RunView): VNode {
  const every = run.ended_at ? undefined : 3000;
  const journal = (
    <a class="button small" href={apiUrl("/runs/{id}/session", { id: run.id })} download>
      Download the journal
    </a>
  );
  return (
    <Section title="Files" actions={journal}>
      <Loaded data={useData("/runs/{id}/files", { id: run.id }, { every })}>
        {({ items }) =>
          items.length > 0
            ? <Files files={listed(run, items)} />
            : <Empty title="No files">Those that tasks declare with emits_files show here.</Empty>}
      </Loaded>
    </Section>
  );
}

export function Expired({ run }: { run: Run }): VNode {
  return (
    <Section title="Summary">
      <p class="muted">
        This run's journal, logs and files have expired. Its summary and its result are kept.
      </p>
      <Loaded data={useData("/runs/{id}", { id: run.id })}>
        {({ tasks, result, standing }) => (
          <>
            <Facts
              of={{
                cost: dollars(run.cost_usd, run.cost_unknown),
                baseline: standing && scoreText(standing.baseline, run.progress?.margin),
                best: standing && scoreText(standing.best, run.progress?.margin),
                kept: standing?.keeps,
              }}
            />
            <Table items={tasks} columns={SUMMARY_COLUMNS} empty={null} />
            {result !== undefined && <JsonBlock of={result} />}
          </>
        )}
      </Loaded>
    </Section>
  );
}
