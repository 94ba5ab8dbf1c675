// The strategy on toy landscapes, through the real reducer, with a seeded model that mutates a vector.

import { reduceLoop } from "../../../../engine/journal/loop_reducer.ts";
import { emptyLoopState } from "../../../../engine/journal/loop_state.ts";
import { adaptiveMoves } from "../../../../engine/lanes/research/search/adaptive.ts";

const sum = (values) => values.reduce((a, b) => a + b, 0);
const TRAP = [5, 4, 3, 10];
const hop = (vector, random) => vector[random(vector.length)] += random(2) ? 1 : -1;

export const LANDSCAPES = {
  smooth: { start: [0, 0, 0, 0, 0], score: (v) => -sum(v.map((x) => (x - 5) ** 2)), target: 0 },
  valley: {
    start: [0, 0, 0],
    score: ([a, ...rest]) => (TRAP[a] ?? -Math.abs(a)) - sum(rest.map((x) => Math.abs(x - 2))),
    target: 10,
  },
  // Steps are of any length up to 1, so no two candidates are the same, and most are near copies.
  hills: {
    start: [0, 0, 0],
    score: ([a, b, c]) =>
      Math.max(-((a - 0.5) ** 2) - (b - 0.5) ** 2, 4 - 1.5 * ((a + 2) ** 2 + (b + 1.5) ** 2)) -
      (c - 0.5) ** 2,
    target: 3,
    mutate: (vector, random) => vector[random(vector.length)] += random(201) / 100 - 1,
  },
};

/** The turns that it takes to reach the target, or `limit`. */
export function turnsToTarget(
  { start, score, target, mutate = hop },
  strategy,
  seed,
  limit = 1000,
) {
  const random = (n) => (seed = seed * 48271 % 2147483647) % n;
  const loop = emptyLoopState();
  const add = (event) => reduceLoop(loop, { ts: 0, ...event }, []);
  const rowFor = (vector) => ({ tree: vector.join(), score: score(vector), note: "" });
  add({ kind: "start", direction: "higher" });
  add({ kind: "row", row: { ...rowFor(start), decision: "baseline", commit: "c" } });
  for (let turns = 1; turns < limit; turns++) {
    const move = strategy === "greedy"
      ? { parent: loop.best.index }
      : adaptiveMoves(loop, 0).find(({ mate }) => mate === undefined);
    const vector = loop.rows[move.parent].tree.split(",").map(Number);
    mutate(vector, random, turns);
    const row = { ...move, ...rowFor(vector), iter: turns, candidate: 0, decision: "discard" };
    if (row.score >= target) return turns;
    const same_as = loop.segments[0].measured.get(row.tree)?.index;
    const keep = row.score > loop.best.score && { decision: "keep", commit: "c" };
    add({ kind: "row", row: { ...row, same_as, ...keep } });
  }
  return limit;
}

export function medianTurns(landscape, strategy, seeds = 101) {
  const all = Array.from(
    { length: seeds },
    (_, at) => turnsToTarget(landscape, strategy, 7919 * (at + 1)),
  );
  return all.sort((a, b) => a - b)[seeds >> 1];
}
