import type { ComponentChildren, VNode } from "preact";
import { clip } from "../../base/text/format.ts";
import { printable } from "../../base/text/terminal.ts";
import type { FlowStep, FlowTask } from "../flow/types.ts";
import { costText, durationText, statusLook, tallyText } from "../flow/wording.ts";
import { Badge, Fold, SafeLink, TextBlock } from "./basics.tsx";
import { Diff } from "./diff.tsx";
import { readableEntries, Transcript } from "./transcript.tsx";

const SUMMARY_LENGTH = 160;

export interface TaskListProps {
  steps: (FlowStep | FlowTask)[];
  /** Render a step's detail only when it is opened. */
  lazy?: boolean;
  /** More to show under a step's detail, such as its inputs or a button. */
  extra?(step: FlowStep): ComponentChildren;
}

/** One line for each step, which opens to its detail. */
export function TaskList({ steps, lazy, extra }: TaskListProps): VNode {
  return (
    <div class="folds">
      {steps.map((step) => (
        <Fold key={step.id} id={step.id} lazy={lazy} summary={<Summary step={step} />}>
          {() => (
            <TaskDetail step={step}>
              {extra?.(step)}
              {subSteps(step).length > 0 && (
                <TaskList steps={subSteps(step)} lazy={lazy} extra={extra} />
              )}
            </TaskDetail>
          )}
        </Fold>
      ))}
    </div>
  );
}

export function TaskDetail(
  { step, children }: { step: FlowStep | FlowTask; children?: ComponentChildren },
): VNode {
  const { note, warning, output, links = [], diff, log, transcript = [] } = step;
  const json = output === undefined ? "{}" : JSON.stringify(output, null, 2);
  return (
    <div class="detail">
      <Facts facts={listFacts(step)} />
      {warning && <p class="callout warn">{printable(warning)}</p>}
      {note && <p class={`callout ${statusLook(step.status).tone}`}>{printable(note)}</p>}
      {links.map((url) => (
        <p key={url}>
          <SafeLink url={url} />
        </p>
      ))}
      {json !== "{}" && (
        <Part title="Output">
          <TextBlock text={json} />
        </Part>
      )}
      {diff && (
        <Part title="Diff">
          <Diff patch={diff} />
        </Part>
      )}
      {readableEntries(transcript).length > 0 && (
        <Part title="Transcript">
          <Transcript events={transcript} />
        </Part>
      )}
      {log && (
        <Part title="Log">
          <TextBlock text={log} />
        </Part>
      )}
      {children}
    </div>
  );
}

export function Part({ title, children }: { title: string; children: ComponentChildren }): VNode {
  return (
    <div>
      <h3>{title}</h3>
      {children}
    </div>
  );
}

export type Fact = [name: string, value: string | false | undefined];

/** Those without a value are left out. */
export function Facts({ facts }: { facts: Fact[] }): VNode {
  return (
    <dl class="facts">
      {facts.map(([name, value]) =>
        value && (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{printable(value)}</dd>
          </div>
        )
      )}
    </dl>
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

function listFacts(step: FlowStep & Partial<FlowTask>): Fact[] {
  const { agent, attempts } = step;
  return [
    ["kind", step.kind && step.kind + (step.required ? "" : ", advisory")],
    ["after", clip(step.depends_on?.join(", ") ?? "", 400)],
    ["when", step.when],
    ["over", step.over],
    ["revises", step.revise?.join(", ")],
    ["attempts", String(attempts)],
    ["agent", [agent?.harness, agent?.model].filter(Boolean).join(", ")],
    ["session", agent?.session],
    ["files", step.files?.join(", ")],
    ["reused from", step.reused_from],
  ];
}
