// A plan arranged for scheduling. The order is fixed before anything runs, so what a task finds in
// the workspace never depends on how fast another was, or on where a crash fell.

import { MinHeap } from "../../../dsl/plan/min_heap.ts";
import { type Plan, reviseBody, type Task, truncation } from "../../../dsl/plan/mod.ts";
import { isOperation } from "../../../dsl/plan/queries.ts";

export interface ReviseLoop {
  /** In dependency order. The reviewer is last. */
  body: Task[];
  reviewer: Task;
  maxRounds: number;
}

export interface Graph {
  plan: Plan;
  /** Every task, in the order it is scheduled: the main graph, then the epilogue. */
  order: Task[];
  /** For each position, its group. Groups run one after another; only isolated tasks share one. */
  groups: number[];
  tasks: Map<string, Task>;
  loops: Map<string, ReviseLoop>;
  /** Tasks that lack a capability, themselves or through a dependency. */
  unrunnable: Set<string>;
  truncatedAt?: string;
  hasFiles: boolean;
}

/** A task, or a whole revise loop, which starts only once all it needs from outside has settled. */
interface Unit {
  rank: number;
  tasks: Task[];
  isolated: boolean;
  waiting: number;
  dependents: Unit[];
}

export function buildGraph(plan: Plan, capabilities: ReadonlySet<string>): Graph {
  const loops = new Map<string, ReviseLoop>();
  for (const reviewer of plan.tasks) {
    if (!reviewer.revise) continue;
    const body = reviseBody(plan.tasks, reviewer);
    const loop = { body, reviewer, maxRounds: reviewer.revise.maxRounds };
    for (const { name } of body) loops.set(name, loop);
  }
  const groups = (["iteration", "epilogue"] as const).flatMap((stage) =>
    groupUnits(unitsOf(plan.tasks.filter((task) => task.stage === stage), loops))
  );
  return {
    plan,
    order: groups.flat(),
    groups: groups.flatMap((tasks, index) => tasks.map(() => index)),
    tasks: new Map(plan.tasks.map((task) => [task.name, task])),
    loops,
    ...truncation(plan.tasks, capabilities),
    hasFiles: plan.tasks.some((task) => task.emitsFiles.length > 0),
  };
}

export function isPaid(task: Task): boolean {
  return task.kind === "agent" || isOperation(task, "propose");
}

export function ancestorsOf(graph: Graph, tasks: Task[]): Set<string> {
  const found = new Set(tasks.flatMap((task) => task.dependsOn));
  for (const name of found) for (const next of graph.tasks.get(name)!.dependsOn) found.add(next);
  return found;
}

function unitsOf(tasks: Task[], loops: Map<string, ReviseLoop>): Unit[] {
  const unitOf = new Map<string, Unit>();
  const units: Unit[] = [];
  for (const task of tasks) {
    if (unitOf.has(task.name)) continue;
    const body = loops.get(task.name)?.body;
    const isolated = task.isolated && !body;
    const unit = {
      rank: units.length,
      tasks: body ?? [task],
      isolated,
      waiting: 0,
      dependents: [],
    };
    for (const { name } of unit.tasks) unitOf.set(name, unit);
    units.push(unit);
  }
  for (const unit of units) {
    for (const name of unit.tasks.flatMap((task) => task.dependsOn)) {
      const dependency = unitOf.get(name)!;
      if (dependency === unit) continue;
      dependency.dependents.push(unit);
      unit.waiting++;
    }
  }
  return units;
}

/** Dependency order, ties by declaration. An isolated task brings along all that can run beside it. */
function groupUnits(units: Unit[]): Task[][] {
  const shared = new MinHeap();
  const isolated = new MinHeap();
  const release = (unit: Unit) => (unit.isolated ? isolated : shared).push(unit.rank);
  const take = (ranks: MinHeap) => {
    const unit = units[ranks.pop()!];
    for (const dependent of unit.dependents) if (--dependent.waiting === 0) release(dependent);
    return unit.tasks;
  };
  units.filter((unit) => unit.waiting === 0).forEach(release);

  const groups: Task[][] = [];
  while (Math.min(shared.smallest, isolated.smallest) < Infinity) {
    const group: Task[] = [];
    if (shared.smallest < isolated.smallest) group.push(...take(shared));
    else while (isolated.smallest < Infinity) group.push(...take(isolated));
    groups.push(group);
  }
  return groups;
}
