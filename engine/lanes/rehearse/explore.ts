// Walks every path or, where there are too many, a sample that seeks out each task and answer.

import { type Pins, wayTo } from "./conditions.ts";
import { type Choose, NEVER_ACCEPTED, type Stage } from "./runner.ts";
import type { RehearsedPath } from "./types.ts";
import { walk, type WalkOptions } from "./walk.ts";

export interface Exploration {
  paths: RehearsedPath[];
  sampled: boolean;
  reached: Set<string>;
}

export async function explore(
  stage: Stage,
  maxPaths: number,
  options: WalkOptions,
): Promise<Exploration> {
  const all = await everyPath(stage, maxPaths, options);
  const walked = all ?? await samplePaths(stage, maxPaths, options);
  // Walks differ in nothing where a source answered a route that was then not taken.
  const distinct = new Map(walked.map((path) => [
    JSON.stringify([path.answers, path.reviews, path.statuses]),
    path,
  ]));
  return {
    paths: [...distinct.values()],
    sampled: !all,
    reached: new Set(walked.flatMap(({ ran }) => ran)),
  };
}

/** Counts through the choices like an odometer. Nothing if they do not fit in `limit` walks. */
async function everyPath(
  stage: Stage,
  limit: number,
  options: WalkOptions,
): Promise<RehearsedPath[] | undefined> {
  const paths: RehearsedPath[] = [];
  const dials: { at: number; size: number }[] = [];
  do {
    const untried = dials.reduce((sum, { at, size }) => sum + size - 1 - at, 0);
    if (paths.length + untried >= limit) return;
    let depth = 0;
    const choose: Choose = (_, labels) =>
      labels[(dials[depth++] ??= { at: 0, size: labels.length }).at];
    paths.push(await walk(stage, choose, options));
    while (dials.length > 0 && ++dials.at(-1)!.at === dials.at(-1)!.size) dials.pop();
  } while (dials.length > 0);
  return paths;
}

async function samplePaths(
  stage: Stage,
  limit: number,
  options: WalkOptions,
): Promise<RehearsedPath[]> {
  const paths: RehearsedPath[] = [];
  const reached = new Set<string>();
  const varied = leastTried();
  const take = async (choose: Choose) => {
    const path = await walk(stage, choose, options);
    paths.push(path);
    for (const name of path.ran) reached.add(name);
  };
  // The last tasks first, since the way to one of them passes many others.
  for (const task of stage.graph.order.toReversed()) {
    if (paths.length >= limit) break;
    const way = reached.has(task.name) ? "none" : wayTo(stage, task);
    if (typeof way !== "string") await take(steered(way, varied));
  }
  while (paths.length < limit) await take(varied);
  return paths;
}

/** Keeps to the pins. Reviews accept in their last round, so nothing halts and turns peak. */
function steered(pins: Pins, otherwise: Choose): Choose {
  return (choice, labels) => {
    if (labels.at(-1) === NEVER_ACCEPTED) return labels.at(-2)!;
    const allowed = labels.filter((label) => pins.get(choice)?.includes(label));
    return otherwise(choice, allowed.length > 0 ? allowed : labels);
  };
}

/** One of the labels tried least so far. The same graph always gives the same sample. */
function leastTried(): Choose {
  const tries = new Map<string, number>();
  let seed = 1;
  return (choice, labels) => {
    const triesOf = (label: string) => tries.get(choice + label) ?? 0;
    const fewest = Math.min(...labels.map(triesOf));
    const fresh = labels.filter((label) => triesOf(label) === fewest);
    seed = seed * 48271 % 0x7fffffff;
    const label = fresh[seed % fresh.length];
    tries.set(choice + label, fewest + 1);
    return label;
  };
}
