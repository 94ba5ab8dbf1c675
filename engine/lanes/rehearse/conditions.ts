// The answers without which a task cannot run, read from the graph alone. They steer a sample
// towards the task, and where they contradict each other they prove it unreachable.

import { isAligned, type RouteTask, type Task, UNCERTAIN } from "../../../dsl/plan/mod.ts";
import { takesSeveral } from "../../../dsl/plan/queries.ts";
import { choiceKey, labelsFor } from "./readers.ts";
import type { Stage } from "./runner.ts";

const MAX_GUESSES = 1000;

/** The labels that are left for each choice. */
export type Pins = Map<string, string[]>;

/** A task that has to pass. A mapped task passes as a `whole` even if it takes no item. */
interface Goal {
  task: Task;
  whole: boolean;
}

interface Search {
  pins: Pins;
  met: Set<string>;
  /** For each `join = "passed"` on the way: the goals of which one has to be met. */
  eithers: Goal[][];
}

/** What every way to the task has in common, or nothing if that is already a contradiction. */
export function necessaryPins(stage: Stage, task: Task): Pins | undefined {
  return start(stage, task)?.pins;
}

/** Answers under which the task should run. `unknown`: the search was given up. */
export function wayTo(stage: Stage, task: Task): Pins | "none" | "unknown" {
  let guesses = 0;
  function solve(search: Search | undefined): Pins | "none" | "unknown" {
    if (!search) return "none";
    const open = search.eithers.find((goals) =>
      !goals.some((goal) => search.met.has(goalKey(goal)))
    );
    if (!open) return search.pins;
    for (const goal of open) {
      if (++guesses > MAX_GUESSES) return "unknown";
      const { pins, met, eithers } = search;
      const copy = { pins: new Map(pins), met: new Set(met), eithers: [...eithers] };
      const found = solve(pursue(stage, copy, goal));
      if (found !== "none") return found;
    }
    return "none";
  }
  return solve(start(stage, task));
}

function start(stage: Stage, task: Task): Search | undefined {
  return pursue(stage, { pins: new Map(), met: new Set(), eithers: [] }, { task, whole: false });
}

/** Adds the goal and all that it cannot do without. */
function pursue(stage: Stage, search: Search, first: Goal): Search | undefined {
  const pending = [first];
  for (let goal; (goal = pending.pop());) {
    if (search.met.has(goalKey(goal))) continue;
    search.met.add(goalKey(goal));
    const { task, whole } = goal;
    const goalFor = (name: string): Goal => {
      const other = stage.graph.tasks.get(name)!;
      return { task: other, whole: other.over !== undefined && (whole || !isAligned(task, other)) };
    };
    if (task.when) {
      const route = goalFor(task.when.task);
      if (!route.whole && !pin(stage, search.pins, task, route.task as RouteTask)) return;
      pending.push(route);
    }
    if (task.over) pending.push(goalFor(task.over.task));
    if (task.join === "all") {
      pending.push(...task.dependsOn.filter((name) => !task.optional.includes(name)).map(goalFor));
    }
    const leftToItems = whole && task.dependsOn.some((name) => goalFor(name).whole);
    if (task.join === "passed" && task.dependsOn.length > 0 && !leftToItems) {
      search.eithers.push(task.dependsOn.map(goalFor));
    }
  }
  return search;
}

/** Narrows the choice to the answers that the task runs on, and says whether any are left. */
function pin({ graph, readers }: Stage, pins: Pins, { when }: Task, route: RouteTask): boolean {
  const asking = { route, question: route.questions.find(({ id }) => id === when!.question)! };
  // Several of its branches may run together.
  if (takesSeveral(asking.question)) return true;
  const choice = choiceKey(asking);
  const left = (pins.get(choice) ?? labelsFor(graph, readers, asking))
    .filter((label) => when!.is.includes(label) || (when!.anyOption && label !== UNCERTAIN));
  pins.set(choice, left);
  return left.length > 0;
}

function goalKey({ task, whole }: Goal): string {
  return whole ? `${task.name}[]` : task.name;
}
