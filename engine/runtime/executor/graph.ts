// A plan arranged for scheduling. The order is fixed before anything runs, so what a task finds in
// the workspace never depends on how fast another was, or on where a crash fell.

import { MinHeap } from "../../../dsl/plan/min_heap.ts";
import { Graph as Dependencies } from "../../../dsl/plan/graph.ts";
import { type Plan, type Task, truncation } from "../../../dsl/plan/mod.ts";
import { isOperation } from "../../../dsl/plan/queries.ts";

/** A revise loop or a `loop`. */
export interface Rounds {
  /** In dependency order. */
  body: Task[];
  /** The reviewer, or the task whose field says whether to go again. */
  decider: Task;
  maxRounds: number;
}

export interface Graph {
  plan: Plan;
  /** Every task, in the order it is scheduled: the main graph, then the epilogue. */
  order: Task[];
  /** For each position, its group. Groups run one after another; only isolated tasks share one. */
  groups: number[];
  tasks: Map<string, Task>;
  loops: Map<string, Rounds>;
  /** Tasks that lack a capability, themselves or through a dependency. */
  unrunnable: Set<string>;
  truncatedAt?: string;
  hasFiles: boolean;
}

/** A task, or a whole loop, which starts only once all it needs from outside has settled. */
interface Unit {
  rank: number;
  tasks: Task[];
  isolated: boolean;
  waiting: number;
  dependents: Unit[];
}

export function buildGraph(plan: Plan, capabilities: ReadonlySet<string>): Graph {
  const loops = new Map<string, Rounds>();
  let dependencies: Dependencies | undefined;
  for (const decider of plan.tasks) {
    const maxRounds = decider.revise?.maxRounds ?? decider.loop?.rounds;
    if (maxRounds === undefined) continue;
    const body = (dependencies ??= new Dependencies(plan.tasks)).bodyOf(decider);
    const loop = { body, decider, maxRounds };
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
    hasFiles: plan.tasks.some((task) => task.emitsFiles.length > 0 || task.kind === "call"),
  };
}

/** Whether what it spends counts against the cost ceiling. */
export function isPaid(task: Task): boolean {
  if (task.kind === "call") return task.target.kind === "playbook" && !task.budget?.costUsd;
  return task.kind === "agent" || isOperation(task, "propose");
}

/** Whether it still runs once the cost ceiling is spent, to collect what was paid for. */
export function isFree(task: Task): boolean {
  if (task.kind === "route") return task.decider.kind === "output";
  return task.kind !== "call" && !isPaid(task);
}

export function ancestorsOf(graph: Graph, tasks: Task[]): Set<string> {
  const found = new Set(tasks.flatMap((task) => task.dependsOn));
  for (const name of found) for (const next of graph.tasks.get(name)!.dependsOn) found.add(next);
  return found;
}

function unitsOf(tasks: Task[], loops: Map<string, Rounds>): Unit[] {
  const unitOf = new Map<string, Unit>();
  const units: Unit[] = [];
  for (const task of tasks) {
    if (unitOf.has(task.name)) continue;
    const body = loops.get(task.name)?.body;
    const isolated = (task.isolated || task.kind === "call") && !body;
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
