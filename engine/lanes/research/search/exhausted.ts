// Tells when more turns are no use: the agent only repeats itself, or the score cannot move. Pure.

import { isCandidate, isKept, isUnchanged, type LoopState } from "../../../journal/loop_state.ts";
import { betterFor } from "../../../journal/metrics.ts";

const IDLE_ITERATIONS = 5;
/** A long run of cheap turns meets repeats by chance, so it takes a share of its length too. */
const REPEATS = { least: 10, share: 0.2 };
const TIES = { among: 40, least: 35 };

/** Counts only what happened since the run last started, so that a resume gets a new chance. */
export function whyExhausted(loop: LoopState): string | undefined {
  const { rows, startedAt, idle, settings, segments } = loop;
  const { baseline, archive } = segments.at(-1)!;
  const best = loop.best!;
  const atOnce = settings!.strategy === "adaptive" ? settings!.parallel : 1;
  if (idle >= IDLE_ITERATIONS * atOnce) {
    return `the agent changed nothing in ${IDLE_ITERATIONS} iterations in a row`;
  }
  const count = Math.ceil(
    Math.max(REPEATS.least * settings!.parallel, REPEATS.share * archive.length),
  );
  const lastNew = rows.findLastIndex((row) =>
    row.index < startedAt || !isCandidate(row) || row.same_as === undefined && !isUnchanged(row)
  );
  if (rows.length - 1 - lastNew >= count) {
    return `the agent only repeats itself: the last ${count} candidates had all been measured before`;
  }
  if (best.score === null || settings!.objectives?.length) return;
  const hasFloor = betterFor(baseline.scale?.unit ?? "") === "lower" &&
    baseline.direction === "lower";
  if (hasFloor && best.score === 0 && isKept(best) && best.index >= startedAt) {
    return "the score has saturated: it cannot go below 0";
  }
  const recent = archive.slice(-TIES.among).filter(({ index }) =>
    index > best.index && index >= startedAt
  );
  const ties = recent.filter(({ score, tiebreak }) =>
    score === best.score && tiebreak === best.tiebreak
  );
  if (ties.length >= TIES.least) {
    return `the score has saturated: ${ties.length} different candidates scored exactly ${best.score}`;
  }
}
