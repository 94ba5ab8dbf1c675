// The scheduler: a pure function from a plan and the journal's state to the next step. It keeps no
// memory of its own, so a resumed run takes the same path as one that never stopped.

import { advance, hasSlot } from "./advance.ts";
import { advanceFanout } from "./fanout.ts";
import { advanceLoop } from "./revise.ts";
import type { Step, View } from "./steps.ts";

/** Nothing when all that is left must wait for a running step, or when the plan has ended. */
export function nextStep(view: View): Step | undefined {
  const { graph, plan } = view;
  let group: number | undefined;
  for (const position of plan.ready) {
    const task = graph.order[position];
    // After an early completion, main-graph tasks that have not begun get no row at all.
    if (plan.completion && task.stage !== "epilogue" && !plan.begun.has(task.name)) continue;
    group ??= graph.groups[position];
    if (graph.groups[position] !== group) return;

    const loop = graph.loops.get(task.name);
    if (loop) return advanceLoop(view, loop, task);
    const step = task.over ? advanceFanout(view, task) : advance(view, task, { node: task.name });
    if (step || !hasSlot(view, task)) return step;
  }
}
