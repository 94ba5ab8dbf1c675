// The scheduler: a pure function from a plan and the journal's state to the next step. It keeps no
// memory of its own, so a resumed run takes the same path as one that never stopped.

import { advance, hasSlot } from "./advance.ts";
import { advanceFanout } from "./fanout.ts";
import { advanceLoop } from "./revise.ts";
import type { Step, View } from "./steps.ts";
import { awaitsAnswer } from "../../journal/plan_state.ts";

/** Nothing when all that is left must wait for a running step, or when the plan has ended. */
export function nextStep(view: View): Step | undefined {
  return nextInOrder(view) ?? answeredStep(view);
}

function nextInOrder(view: View): Step | undefined {
  const { graph, plan } = view;
  let group: number | undefined;
  let waitingStage: string | undefined;
  for (const position of plan.ready) {
    const task = graph.order[position];
    // After an early completion, main-graph tasks that have not begun get no row at all.
    if (plan.completion && task.stage !== "epilogue" && !plan.begun.has(task.name)) continue;
    if (graph.groups[position] !== (group ?? graph.groups[position])) return;
    if (task.stage !== (waitingStage ?? task.stage)) return;

    // A loop's draft is in the tree, so nothing passes a loop that waits.
    const loop = graph.loops.get(task.name);
    if (loop) return advanceLoop(view, loop, task);
    const step = task.over ? advanceFanout(view, task) : advance(view, task, { node: task.name });
    if (step || !hasSlot(view, task)) return step;
    if (onlyWaits(view, task.name)) waitingStage = task.stage;
    else group = graph.groups[position];
  }
}

function onlyWaits({ plan }: View, name: string): boolean {
  const steps = [...plan.open.values()].filter(({ started }) => started.node === name);
  return steps.length > 0 && steps.every(awaitsAnswer);
}

/** An answer is taken up once all else is done, so when it came does not change the order. */
function answeredStep({ graph, plan }: View): Step | undefined {
  const open = [...plan.open.values()];
  const step = open.find((step) => awaitsAnswer(step) && step.answer !== undefined);
  if (!step || open.some(({ running }) => running)) return;
  const { node, key, round, attempt } = step.started;
  return { action: "start", task: graph.tasks.get(node)!, ref: { node, key, round }, attempt };
}
