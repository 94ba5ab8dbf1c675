import type { ComponentChildren, VNode } from "preact";
import { clip, printable } from "../../base/text/format.ts";
import type { FlowStep, FlowTask } from "../flow/types.ts";
import { costText, durationText, statusLook, tallyText } from "../flow/wording.ts";
import { Badge, Facts, Fold, JsonBlock, Links, TextBlock } from "./basics.tsx";
import { Diff } from "./diff.tsx";
import { readableEntries, Transcript } from "./transcript.tsx";

const SUMMARY_LENGTH = 160;

/** One line for each step, which opens to its detail. */
export function TaskList({ steps }: { steps: (FlowStep | FlowTask)[] }): VNode {
  return (
    <div class="folds">
      {steps.map((step) => (
        <Fold key={step.id} id={step.id} summary={<Summary step={step} />}>
          <TaskDetail step={step} />
        </Fold>
      ))}
    </div>
  );
}

function TaskDetail({ step }: { step: FlowStep | FlowTask }): VNode {
  const { output = {}, diff, log, transcript = [] } = step;
  return (
    <div class="detail">
      <Facts of={listFacts(step)} />
      <StepRemarks {...step} />
      <Part title="Output">{JSON.stringify(output) !== "{}" && <JsonBlock of={output} />}</Part>
      <Part title="Diff">{diff && <Diff patch={diff} />}</Part>
      <Part title="Transcript">
        {readableEntries(transcript).length > 0 && <Transcript events={transcript} />}
      </Part>
      <Part title="Log">{log && <TextBlock text={log} />}</Part>
      {subSteps(step).length > 0 && <TaskList steps={subSteps(step)} />}
    </div>
  );
}

export function StepRemarks({ warning, note, status, links }: FlowStep): VNode {
  return (
    <>
      {warning && <p class="callout warn">{printable(warning)}</p>}
      {note && <p class={`callout ${statusLook(status).tone}`}>{printable(note)}</p>}
      <Links urls={links} />
    </>
  );
}

/** Left out if it is empty. */
export function Part(
  { title, children }: { title: string; children: ComponentChildren },
): VNode | null {
  if (!children) return null;
  return (
    <div>
      <h3>{title}</h3>
      {children}
    </div>
  );
}

function Summary({ step }: { step: FlowStep | FlowTask }): VNode {
  const output = JSON.stringify(step.output ?? {});
  const gist = tallyText(subSteps(step)) || step.activity || step.note ||
    (output === "{}" ? "" : output);
  return (
    <>
      <Badge look={statusLook(step.status)} />
      <span class="fold-name">{printable(step.name)}</span>
      <span class="fold-gist muted">{printable(clip(gist, SUMMARY_LENGTH))}</span>
      <span class="number muted">
        {[costText(step), durationText(step)].filter(Boolean).join(" · ")}
      </span>
    </>
  );
}

function subSteps(step: FlowStep | FlowTask): FlowStep[] {
  return "steps" in step ? step.steps : [];
}

function listFacts(step: FlowStep & Partial<FlowTask>): Record<string, string | undefined> {
  const { agent, attempts } = step;
  return {
    kind: step.kind && step.kind + (step.required ? "" : ", advisory"),
    after: clip(step.depends_on?.join(", ") ?? "", 400),
    when: step.when,
    over: step.over,
    revises: step.revise?.join(", "),
    attempts: String(attempts),
    agent: [agent?.harness, agent?.model].filter(Boolean).join(", "),
    session: agent?.session,
    files: step.files?.join(", "),
    "reused from": step.reused_from,
  };
}
