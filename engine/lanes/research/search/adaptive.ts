// The adaptive strategy: a pure function from the archive to the next move. It only chooses where
// turns start. Whatever they make must still beat the best under the noise rule.

import { ancestry, paretoFront } from "../../../journal/archive.ts";
import { gainOver } from "../../../journal/keep_rule.ts";
import type { Move } from "../../../journal/loop_events.ts";
import { isBaseline, isKept, type LoopState, type ResultRow } from "../../../journal/loop_state.ts";

/** Only the newest candidates are looked at, so that a move costs the same however long the run. */
const WINDOW = 200;
const MATES = 12;
/** The best gets three times the turns that recent gains took, within these bounds, before any other. */
const PATIENCE = { least: 4, most: 16, gains: 4 };
/**
 * A walk may fall `depth` times as far behind the best as a failed climb usually does, judged by the
 * last `sample`. That shrinks to nothing over each `round` of turns, and grows as more steps fail.
 */
const WALK = { depth: 5, sample: 20, round: 40, growth: 10, triesOfAStone: 5 };
const DIVERGE_EVERY = 7;

interface Search {
  loop: LoopState;
  best: ResultRow;
  /** Oldest first, without the baseline and the keeps. */
  stones: ResultRow[];
  /** Turns that began from a row, those under way included. */
  tries(row: ResultRow): number;
  /** Whether a row beats its own parent by more than the judge can be off. */
  hasRisen(row: ResultRow): boolean;
  /** How far it is behind the best. */
  lag(row: ResultRow): number;
}

/**
 * The moves to make, the best first. Only a `combine` can turn out not to be worth making, and the
 * last is never one. `resolution` is the smallest gain that the judge can tell from noise.
 */
export function* adaptiveMoves(loop: LoopState, resolution: number): Generator<Move> {
  const { rows, moves, segments, start } = loop;
  const { archive, combined, keeps } = segments.at(-1)!;
  const best = loop.best!;
  if (best.score === null) return yield { move: "climb", parent: best.index };
  const gain = (row: ResultRow, over: ResultRow) =>
    gainOver(start!.direction!, row.score!, over.score!);
  const search: Search = {
    loop,
    best,
    stones: archive.slice(-WINDOW).filter((row) => !isKept(row) && !isBaseline(row)),
    tries: (row) => row.children + moves.filter(({ parent }) => parent === row.index).length,
    hasRisen(row) {
      const parent = rows[row.parent!];
      return parent !== best && parent.segment === row.segment && parent.score !== null &&
        gain(row, parent) > resolution;
    },
    lag: (row) => Math.max(0, gain(best, row)),
  };
  // Turns overlap, so the best may have begun before other keeps were made, and lack their gains.
  const overtaken = best.move === "climb" || best.move === "combine"
    ? keeps.slice(-MATES, -1).filter(({ index }) => index > best.parent!)
    : [];
  const risen = search.stones.slice(-MATES).filter((row) => !row.unfit && search.hasRisen(row));
  const mates = [...overtaken, ...risen].filter(({ index }) => !combined.has(index));
  const inBest = new Set(mates.length > 0 ? ancestry(rows, best).take(WINDOW) : []);
  for (const mate of mates.filter((row) => !inBest.has(row))) {
    yield { move: "combine", parent: best.index, mate: mate.index };
  }
  yield nextTurn(search);
}

function nextTurn(search: Search): Move {
  const { loop: { rows, moves, segments }, best, tries } = search;
  const from = (move: Move["move"], { index }: ResultRow): Move => ({ move, parent: index });
  const leastTried = (some: ResultRow[]) => some.toSorted((a, b) => tries(a) - tries(b)).at(0);
  const stall = rows.length - 1 - best.index + moves.length;
  // Every third turn, so that trades leave room for stepping stones.
  const trade = stall % 3 === 1 &&
    leastTried(paretoFront(search.loop).filter((row) => row !== best));
  if (trade && tries(trade) <= tries(best)) return from("trade", trade);
  if (isClimbDue(search, stall)) return from("climb", best);

  const { baseline, keeps } = segments.at(-1)!;
  const earlier = leastTried(
    [baseline, ...keeps.slice(-WINDOW)].filter((row) => row !== best).reverse(),
  );
  const stone = stall % DIVERGE_EVERY === DIVERGE_EVERY - 1 ? undefined : steppingStone(search);
  return stone ? from("step", stone) : from("diverge", earlier ?? best);
}

/** The best's share of the turns shrinks as it keeps failing, and faster if it gives nothing new. */
function isClimbDue({ loop, best, tries }: Search, stall: number): boolean {
  const recent = loop.segments.at(-1)!.keeps.slice(-PATIENCE.gains);
  const spent = recent.reduce((sum, { parent }) => sum + loop.rows[parent!].children, 0);
  const usual = spent / Math.max(1, recent.length);
  const patience = Math.min(PATIENCE.most, Math.max(PATIENCE.least, Math.ceil(3 * usual)));
  if (tries(best) < patience) return true;
  const isWorn = 2 * best.repeats > best.children && tries(best) >= 2 * patience;
  return stall % (isWorn ? 8 : tries(best) < 2 * patience ? 2 : 4) === 0;
}

/**
 * Steps make a walk, as in annealing: each starts from the newest that is within reach, or from one
 * beyond that which has just risen. So they add up to a distance, as single steps from near copies of
 * the best never do.
 */
function steppingStone(search: Search): ResultRow | undefined {
  const { loop: { rows }, stones, tries, hasRisen, lag } = search;
  const steps = stones.filter(({ move }) => move === "step");
  const losses = stones.filter(({ move }) => move === "climb").slice(-WALK.sample).map(lag)
    .sort((a, b) => a - b);
  const heat = (1 - rows.length % WALK.round / WALK.round) *
    Math.sqrt(1 + steps.length / WALK.growth);
  const reach = WALK.depth * heat * (losses[losses.length >> 1] ?? 0);
  const newest = stones.findLast(({ move }) => move !== "climb");
  if (newest && lag(newest) > reach && tries(newest) === 0 && hasRisen(newest)) return newest;
  return steps.findLast((row) => lag(row) <= reach && tries(row) < WALK.triesOfAStone) ??
    startOfWalk(search);
}

/** A stone from whichever band of scores has had the fewest turns for its nearness to the best. */
function startOfWalk({ stones, tries, lag }: Search): ResultRow | undefined {
  const byLag = stones.toReversed().sort((a, b) => lag(a) - lag(b));
  const bands = [...Map.groupBy(byLag, (row) => Math.floor(2 * Math.log2(lag(row)))).values()];
  const choices = bands.map((band, rank) => {
    const stone = band.reduce((a, b) => tries(b) < tries(a) ? b : a);
    const turns = band.reduce((sum, row) => sum + tries(row), 0);
    return { stone, cost: (1 + turns) * (2 + rank) };
  });
  return choices.sort((a, b) => a.cost - b.cost).at(0)?.stone;
}
