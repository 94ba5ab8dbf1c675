// Basin hopping: disturb a packing, let it settle, and move there unless it is much worse. Odd
// iterations start from the best packing so far, even ones from scratch. The seed is the
// iteration, so a run repeats exactly.

import { format, type Packing, parse, settle, sumOfRadii, withoutOverlap } from "./packing.ts";

const setting = (name: string, fallback: number) => Number(Deno.env.get(name) ?? fallback);
const iteration = setting("CRUCIBLE_ITERATION", 1);
const hops = setting("HOPS", 300);

/** The largest loss in the sum of radii that a hop may accept. */
const TOLERANCE = 0.006;

let seed = 7919 * iteration + 104729 * setting("CRUCIBLE_CANDIDATE", 0);
const random = (): number => (seed = seed * 48271 % 2147483647) / 2147483647;

function disturb(packing: Packing): Packing {
  const moveOne = random() < 0.5;
  const shake = moveOne ? 0.02 : 0.1 + 0.15 * random();
  const next = packing.map((value, i) => i % 3 === 2 ? value : value + shake * (random() - 0.5));
  if (moveOne) next.set([random(), random(), 0.01], 3 * Math.floor(random() * next.length / 3));
  return next;
}

const kept = parse(Deno.readTextFileSync("circles.txt"));
const fromScratch = iteration % 2 === 0;
let current = {
  packing: fromScratch ? kept.map((_, i) => i % 3 === 2 ? 0.05 : random()) : kept,
  sum: 0,
};
let best = current;

for (let hop = 0; hop < hops; hop++) {
  const packing = disturb(current.packing);
  settle(packing, 4, 100);
  const sum = sumOfRadii(withoutOverlap(packing));
  if (sum > current.sum - TOLERANCE * random()) current = { packing, sum };
  if (sum > best.sum) best = { packing, sum };
}

for (const stiffness of [1e2, 1e3, 1e4, 1e5]) settle(best.packing, 20, stiffness);
const text = format(best.packing);
// Finding the kept packing again, with other rounding, is no gain.
const isNew = Math.abs(sumOfRadii(parse(text)) - sumOfRadii(kept)) > 1e-7;
if (isNew) Deno.writeTextFileSync("circles.txt", text);
const start = fromScratch ? "random circles" : "the best packing";
Deno.writeTextFileSync(
  "CANDIDATE.md",
  `${hops} hops from ${start}${isNew ? "" : ": nothing new"}\n`,
);
