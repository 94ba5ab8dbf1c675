// Everything recorded about one task, instance or round.

import type { VNode } from "preact";
import type { TaskEvidence } from "../../../controller/api/types.ts";
import { Badge, JsonBlock } from "../../../engine/views/components/basics.tsx";
import { Diff } from "../../../engine/views/components/diff.tsx";
import { StepRemarks } from "../../../engine/views/components/tasks.tsx";
import { readableEntries, Transcript } from "../../../engine/views/components/transcript.tsx";
import type { FlowStep, FlowTask } from "../../../engine/views/flow/types.ts";
import { durationText, statusLook, tallyText } from "../../../engine/views/flow/wording.ts";
import type { Query } from "../../kit/location.ts";
import { Empty, Facts, Loaded, Tabs, useData, useQuery } from "../../kit/mod.ts";
import { Files } from "../../parts/files.tsx";
import { RunLink } from "../../parts/runs.tsx";
import { Rerun } from "./actions.tsx";
import type { RunView } from "./feed.ts";
import { Log } from "./log.tsx";
import { listed } from "./records.tsx";
import { dollars, printable } from "../../../engine/base/text/format.ts";

interface StepProps extends RunView {
  step: FlowStep & Partial<FlowTask>;
  /** The query that keeps this step chosen. */
  pin: Query;
}

export function StepPanel({ run, feed, mayLaunch, step, pin }: StepProps): VNode {
  const { name, iter, candidate, status } = step;
  const evidence = useData("/runs/{id}/tasks/{task}/evidence", {
    id: run.id,
    task: name,
    iter,
    candidate,
  }, {
    version: `${status} ${run.ended_at}`,
  });
  const events = feed.transcripts.of({ ...step, task: name }) ?? [];
  const spoke = readableEntries(events).length > 0;
  const live = status === "running" || status === "retrying";
  const hasOwnLog = !step.steps?.length;
  const { tab = usualTab(step, spoke) } = useQuery();
  const files = evidence.value?.files.length;
  const tabs: [string, string][] = [
    ["output", "Output"],
    ["inputs", "Inputs"],
    ["transcript", "Transcript"],
    ["log", "Log"],
    ["files", files ? `Files (${files})` : "Files"],
    ["diff", "Diff"],
  ];
  const none = (what: string) => (
    <Empty title={live || status === "pending" ? `No ${what} yet` : `No ${what}`}>
      {!hasOwnLog && `Each ${step.over ? "instance" : "round"} in the list has its own.`}
    </Empty>
  );
  return (
    <section class="stack step" aria-label="Task">
      <header class="buttons">
        <h2>{printable(name)}</h2>
        <Badge look={statusLook(status)} />
        <span class="spread" />
        {mayLaunch && <Rerun run={run} from={step.node} />}
      </header>
      <StepFacts step={step} />
      <StepRemarks {...step} />
      <Tabs param="tab" tabs={tabs} current={tab} also={{ ...pin, at: null, file: null }} />
      {tab === "output" &&
        (step.output === undefined ? none("output") : <JsonBlock of={step.output} />)}
      {tab === "transcript" && (spoke ? <Transcript events={events} /> : none("transcript"))}
      {tab === "log" && (hasOwnLog ? <Log run={run} step={step} live={live} /> : none("log"))}
      {["inputs", "files", "diff"].includes(tab) && (
        <Loaded data={evidence}>
          {({ inputs, files, diff, diff_truncated }) => {
            if (tab === "inputs") return <Inputs inputs={inputs} />;
            if (tab === "files") {
              return files.length > 0 ? <Files files={listed(run, files)} /> : none("files");
            }
            return !diff ? none("changes") : (
              <>
                <Diff patch={diff} />
                {diff_truncated && <p class="muted">Only the first mebibyte was loaded.</p>}
              </>
            );
          }}
        </Loaded>
      )}
    </section>
  );
}

/** Until someone chooses: what an agent said, or else a result, or else the log that says why not. */
function usualTab({ status, attempts, steps = [] }: StepProps["step"], spoke: boolean): string {
  if (spoke) return "transcript";
  return status === "pass" || attempts === 0 || steps.length > 0 ? "output" : "log";
}

function StepFacts({ step }: Pick<StepProps, "step">): VNode {
  const { kind, agent, attempts, reused_from, steps = [] } = step;
  return (
    <Facts
      of={{
        kind: kind && kind + (step.required ? "" : ", advisory"),
        took: durationText(step),
        cost: dollars(step.cost_usd, step.cost_unknown),
        attempts: attempts > 1 && steps.length === 0 && attempts,
        [step.over ? "instances" : "rounds"]: tallyText(steps),
        when: step.when,
        agent: [agent?.harness, agent?.model].filter(Boolean).join(", "),
        "reused from": reused_from && <RunLink id={reused_from} />,
      }}
    />
  );
}

function Inputs({ inputs }: Pick<TaskEvidence, "inputs">): VNode {
  const given = Object.entries(inputs);
  if (given.length === 0) return <Empty title="No inputs">It depends on no other task.</Empty>;
  return (
    <>
      {given.map(([task, output]) => (
        <div key={task}>
          <h3>From {printable(task)}</h3>
          <JsonBlock of={output} />
        </div>
      ))}
    </>
  );
}
