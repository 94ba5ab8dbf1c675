// One execution of a graph: its picture, its steps, and the step that is chosen.

import type { VNode } from "preact";
import { printable } from "../../../engine/base/text/format.ts";
import { planOf } from "../../../engine/journal/state.ts";
import { Graph } from "../../../engine/views/components/graph.tsx";
import type { FlowGraph, FlowStep, FlowTask } from "../../../engine/views/flow/types.ts";
import {
  costText,
  durationText,
  statusLook,
  tallyText,
} from "../../../engine/views/flow/wording.ts";
import { here, Section, useQuery } from "../../kit/mod.ts";
import { type Choice, Picker } from "../../parts/picker.tsx";
import { planName } from "./candidates.ts";
import type { RunView } from "./feed.ts";
import { StepPanel } from "./step.tsx";

export function Tasks({ graph, ...view }: RunView & { graph: FlowGraph }): VNode | null {
  const { task: wanted } = useQuery();
  const { tasks } = graph;
  const { research } = view.flow;
  const all = tasks.flatMap((task) => [task, ...task.steps]);
  const chosen = all.find(({ name }) => name === wanted) ??
    mostTelling(tasks, research ? tasks[0]?.name : planOf(view.feed.state)?.admitted.result);
  if (!chosen) return null;
  const parent = tasks.find(({ name }) => name === chosen.node)!;
  const candidate = research && planName(graph);
  const hrefOf = ({ name }: FlowStep) => here({ candidate, task: name, at: null, file: null });
  const choiceOf = (step: FlowStep): Choice => ({
    href: hrefOf(step),
    nested: step.name !== step.node,
    content: <StepLine step={step} />,
  });
  const choices = tasks.flatMap((task) => [task, ...task === parent ? task.steps : []]).map(
    choiceOf,
  );
  return (
    <>
      <Section title={research && "The tasks behind it"}>
        <Graph tasks={tasks} hrefOf={hrefOf} selected={parent.id} />
      </Section>
      <div class="split card">
        <Picker label="Tasks" choices={choices} current={hrefOf(chosen)} />
        <StepPanel key={chosen.id} {...view} step={chosen} pin={{ candidate, task: chosen.name }} />
      </div>
    </>
  );
}

/** What to show until someone chooses: what is happening, what went wrong, or else `usual`. */
function mostTelling(tasks: FlowTask[], usual?: string): FlowStep | undefined {
  const hasFailed = ({ status }: FlowStep) => statusLook(status).tone === "bad";
  const failed = tasks.find((task) => task.required && hasFailed(task));
  return tasks.flatMap((task): FlowStep[] => task.steps.length > 0 ? task.steps : [task])
    .find(({ status }) => status === "running" || status === "retrying") ??
    failed?.steps.findLast(hasFailed) ?? failed ??
    tasks.find(({ name, status }) => name === usual && status === "pass") ??
    tasks.findLast(({ attempts }) => attempts > 0) ?? tasks[0];
}

function StepLine({ step }: { step: FlowStep | FlowTask }): VNode {
  const { tone, mark, label } = statusLook(step.status);
  const parts = "steps" in step ? step.steps : [];
  const name = step.name === step.node ? step.name : step.name.slice(step.node.length + 1, -1);
  const figures = step.reused_from ? ["reused"] : [costText(step), durationText(step)];
  return (
    <>
      <span class={`mark toned ${tone}`} role="img" aria-label={label}>{mark}</span>
      <span class="name" title={tallyText(parts) || label}>
        {printable(name)}
        {parts.length > 0 && <span class="muted">{` × ${parts.length}`}</span>}
      </span>
      <span class="number muted">{figures.filter(Boolean).join(" · ")}</span>
    </>
  );
}
