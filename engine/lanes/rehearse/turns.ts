// The most agent turns that a plan can take. A failure never lets more tasks run than a pass does,
// so the dearest path is among those that are walked.

import type { Task } from "../../../dsl/plan/mod.ts";
import { type Graph, isPaid, MAX_ATTEMPTS } from "../../runtime/executor/mod.ts";
import { necessaryPins, type Pins } from "./conditions.ts";
import type { Stage } from "./runner.ts";
import type { RehearsedPath, TaskTurns } from "./types.ts";

/** Past this much work, the tasks that are left are taken to run together. */
const MAX_VISITS = 2_000_000;

interface Guarded {
  turns: TaskTurns;
  pins: Pins;
}

export function totalTurns(tasks: TaskTurns[]): number {
  return tasks.reduce((sum, { turns }) => sum + turns, 0);
}

export function dearestPath(graph: Graph, paths: RehearsedPath[]): TaskTurns[] {
  return dearest(
    paths.map(({ ran, statuses }) => {
      const rounds = new Map(
        Object.keys(statuses).flatMap((row) => {
          const [, node, round] = /^([^[]*).*\[round-(\d+)\]$/s.exec(row) ?? [];
          return graph.loops.has(node) ? [[node, Number(round)] as const] : [];
        }),
      );
      return ran.map((name) => graph.tasks.get(name)!).filter(takesTurns)
        .map((task) => mostTurns(task, rounds.get(task.name)));
    }),
  );
}

/** What a call spends is for its own rehearsal to say. */
function takesTurns(task: Task): boolean {
  return isPaid(task) && task.kind !== "call";
}

/** No path takes more than these tasks do. Branches of one question are not added up. */
export function upperBound(stage: Stage, tasks: Task[]): TaskTurns[] {
  let visits = 0;
  function bound(all: Guarded[], settled: Set<string>): TaskTurns[] {
    const counted: TaskTurns[] = [];
    const firstOpen = ({ pins }: Guarded) => [...pins.keys()].findLast((key) => !settled.has(key));
    visits += all.reduce((sum, { pins }) => sum + 1 + pins.size, 0);
    for (const [choice, group] of Map.groupBy(all, firstOpen)) {
      if (choice === undefined || group.length === 1 || visits > MAX_VISITS) {
        counted.push(...group.map(({ turns }) => turns));
        continue;
      }
      const labels = new Set(group.flatMap(({ pins }) => pins.get(choice)!));
      const inner = new Set([...settled, choice]);
      counted.push(
        ...dearest([...labels].map((label) =>
          bound(
            group.filter(({ pins }) => pins.get(choice)!.includes(label)),
            inner,
          )
        )),
      );
    }
    return counted;
  }
  const guarded = tasks.filter(takesTurns).flatMap((task) => {
    const pins = necessaryPins(stage, task);
    return pins
      ? { pins, turns: mostTurns(task, stage.graph.loops.get(task.name)?.maxRounds) }
      : [];
  });
  return bound(guarded, new Set());
}

function dearest(alternatives: TaskTurns[][]): TaskTurns[] {
  return alternatives.reduce((best, next) => totalTurns(next) > totalTurns(best) ? next : best, []);
}

/** An attempt may die on transport in its last repair turn, and the next starts afresh. */
function mostTurns(task: Task, rounds = 1): TaskTurns {
  const items = task.maxFanout ?? 1;
  const repairs = task.kind === "agent" ? task.repair : 0;
  const turns = items * rounds * MAX_ATTEMPTS * (1 + repairs);
  return { name: task.name, items, rounds, attempts: MAX_ATTEMPTS, repairs, turns };
}
