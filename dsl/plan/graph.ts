// Orderings and queries over a task graph. Nothing here recurses, so depth is no limit.

import { MinHeap } from "./min_heap.ts";
import { isGate } from "./queries.ts";
import { refuse } from "./rule_error.ts";
import type { Task } from "./types.ts";

const SHOWN_CYCLE_TASKS = 20;

/** Dependencies first, ties by declaration. Dependencies outside `tasks` are ignored. */
export function dependencyOrder(tasks: Task[]): Task[] {
  const indexOf = new Map(tasks.map((task, index) => [task.name, index]));
  const dependents = tasks.map((): number[] => []);
  const waiting = new Int32Array(tasks.length);
  const ready = new MinHeap();
  tasks.forEach((task, index) => {
    for (const name of task.dependsOn) {
      const dependency = indexOf.get(name);
      if (dependency === undefined) continue;
      dependents[dependency].push(index);
      waiting[index]++;
    }
    if (waiting[index] === 0) ready.push(index);
  });
  const order: Task[] = [];
  for (let index = ready.pop(); index !== undefined; index = ready.pop()) {
    order.push(tasks[index]);
    for (const next of dependents[index]) if (--waiting[next] === 0) ready.push(next);
  }
  if (order.length < tasks.length) refuseCycle(tasks.filter((_, index) => waiting[index] > 0));
  return order;
}

/** Every stuck task waits on another stuck task, so following them must come round. */
function refuseCycle(stuck: Task[]): never {
  const byName = new Map(stuck.map((task) => [task.name, task]));
  const visited = new Set<string>();
  let task = stuck[0];
  while (!visited.has(task.name)) {
    visited.add(task.name);
    task = byName.get(task.dependsOn.find((name) => byName.has(name))!)!;
  }
  const walk = [...visited];
  const cycle = walk.slice(walk.indexOf(task.name));
  const hidden = cycle.length - SHOWN_CYCLE_TASKS;
  if (hidden > 1) cycle.splice(SHOWN_CYCLE_TASKS / 2, hidden, `(${hidden} more)`);
  refuse(task, "depends_on", `dependency cycle: ${[...cycle, task.name].join(" -> ")}`);
}

/** The tasks that cannot run with `caps`, and the first of them that the verdict needs. */
export function truncation(
  tasks: Task[],
  caps: ReadonlySet<string>,
): { unrunnable: Set<string>; truncatedAt?: string } {
  const unrunnable = new Set<string>();
  const isOut = (name: string) => unrunnable.has(name);
  let truncatedAt: string | undefined;
  for (const task of dependencyOrder(tasks)) {
    const { name, needs, join, dependsOn, required, stage } = task;
    const starved = join === "all"
      ? dependsOn.some(isOut)
      : join === "passed" && dependsOn.length > 0 && dependsOn.every(isOut);
    if (!starved && (needs === "any" || caps.has(needs) || isGate(task))) continue;
    unrunnable.add(name);
    if (required && stage === "iteration") truncatedAt ??= name;
  }
  return truncatedAt === undefined ? { unrunnable } : { unrunnable, truncatedAt };
}

/** An acyclic graph whose dependencies all exist. */
export class Graph {
  readonly order: Task[];
  readonly #positions: Map<string, number>;
  #ancestors?: Uint32Array[];

  constructor(tasks: Task[]) {
    this.order = dependencyOrder(tasks);
    this.#positions = new Map(this.order.map((task, position) => [task.name, position]));
  }

  names(): Iterable<string> {
    return this.#positions.keys();
  }

  find(name: string): Task | undefined {
    return this.order[this.#positions.get(name) ?? -1];
  }

  /** The task of a name already known to exist. */
  get(name: string): Task {
    return this.find(name)!;
  }

  isAncestor(ancestor: string, of: string): boolean {
    this.#ancestors ??= this.#closure();
    return hasBit(this.#ancestors[this.#positions.get(of)!], this.#positions.get(ancestor)!);
  }

  /** The named tasks and all that lie on a path between two of them, in dependency order. */
  span(names: string[]): Task[] {
    const first = Math.min(...names.map((name) => this.#positions.get(name)!));
    const above = new Set(names);
    for (const name of above) {
      for (const next of this.get(name).dependsOn) {
        if (this.#positions.get(next)! >= first) above.add(next);
      }
    }
    const inside = new Set(names);
    const positions = Int32Array.from(above, (name) => this.#positions.get(name)!).sort();
    return [...positions].map((position) => this.order[position]).filter(({ name, dependsOn }) => {
      if (dependsOn.some((next) => inside.has(next))) inside.add(name);
      return inside.has(name);
    });
  }

  /** The tasks that `task` sends back or repeats, itself included. */
  bodyOf({ name, revise, loop }: Task): Task[] {
    return this.span(revise ? [...revise.tasks, name] : loop!.body);
  }

  /** One bit for each earlier task: 6 MB at the task limit, and every later question is O(1). */
  #closure(): Uint32Array[] {
    const rows: Uint32Array[] = [];
    for (const task of this.order) {
      const row = new Uint32Array((rows.length >> 5) + 1);
      // Latest first, so that a dependency already reached through another costs nothing.
      const direct = Int32Array.from(task.dependsOn, (name) => this.#positions.get(name)!);
      for (const position of direct.sort().reverse()) {
        if (hasBit(row, position)) continue;
        const inherited = rows[position];
        for (let word = 0; word < inherited.length; word++) row[word] |= inherited[word];
        row[position >> 5] |= 1 << (position & 31);
      }
      rows.push(row);
    }
    return rows;
  }
}

function hasBit(row: Uint32Array, bit: number): boolean {
  return ((row[bit >> 5] ?? 0) & (1 << (bit & 31))) !== 0;
}
