// The scheduler: a pure function from a plan and the journal's state to the next step. It keeps no
// memory of its own, so a resumed run takes the same path as one that never stopped.

import { advance, hasSlot } from "./advance.ts";
import { advanceFanout } from "./fanout.ts";
import type { Rounds } from "./graph.ts";
import { advanceRounds } from "./rounds.ts";
import { isIdle, type Step, type View } from "./steps.ts";
import type { TaskEdited } from "../../journal/events.ts";
import { awaitsAnswer } from "../../journal/plan_state.ts";

/** Nothing when all that is left must wait for a running step, or when the plan has ended. */
export function nextStep(view: View): Step | undefined {
  return nextInOrder(view) ?? (isIdle(view) ? mergeStep(view) ?? answeredStep(view) : undefined);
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

    const loop = graph.loops.get(task.name);
    // A loop's draft is in the tree, so nothing passes a loop that has begun.
    if (loop && canBegin(view, loop)) return advanceRounds(view, loop, task);
    if (loop) continue;
    const step = task.over ? advanceFanout(view, task) : advance(view, task, { node: task.name });
    if (step || !hasSlot(view, task)) return step;
    if (onlyWaits(view, task.name)) waitingStage = task.stage;
    else group = graph.groups[position];
  }
}

/** Only a gate can keep what a loop needs from settling before it. */
function canBegin({ graph, plan }: View, loop: Rounds): boolean {
  return loop.body.every(({ dependsOn }) =>
    dependsOn.every((name) => plan.rows.has(name) || graph.loops.get(name) === loop)
  );
}

/** Edits come back once no other step can run, in the plan's order: never by who finished first. */
function mergeStep({ graph, plan }: View): Step | undefined {
  const position = ({ node }: TaskEdited) => plan.links.get(node)!.position;
  const [first] = [...plan.open.values()].flatMap(({ edited }) => edited ?? [])
    .sort((a, b) => position(a) - position(b));
  if (!first) return;
  const { kind: _, edits, ...settlement } = first;
  const task = graph.tasks.get(first.node)!;
  const ref = { node: first.node, key: first.key };
  return { action: "settle", task, ref, settlement, merge: { edits, accepted: true } };
}

function onlyWaits({ plan }: View, name: string): boolean {
  const steps = [...plan.open.values()].filter(({ started }) => started.node === name);
  return steps.length > 0 && steps.every(awaitsAnswer);
}

/** An answer is taken up once all else is done, so when it came does not change the order. */
function answeredStep({ graph, plan }: View): Step | undefined {
  const step = plan.open.values().find((step) => awaitsAnswer(step) && step.answer !== undefined);
  if (!step) return;
  const { node, key, round, attempt } = step.started;
  return { action: "start", task: graph.tasks.get(node)!, ref: { node, key, round }, attempt };
}
