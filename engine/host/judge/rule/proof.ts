// The test that a noisy keep rests on. Its effect comes from fresh pairs alone, never from a reading
// that got the candidate this far, and it must pass both a t-test and a bound on two-valued luck.

import {
  chanceAbove,
  coinChance,
  confidenceInterval,
  directionSign,
  type Evidence,
  type Finding,
  inPairs,
  levelPerLook,
  ROUNDING,
  sideAt,
  sideReadings,
  type Stage,
  weigh,
} from "./pairs.ts";
import { soughtGain } from "./screen.ts";
import { jitterIn, noiseIn, pooled, scoresIn } from "./state.ts";
import { fallsShort, mean } from "./statistics.ts";
import type { NoiseRule, NoiseState, Verdict } from "../../../journal/noise_types.ts";

const MIN_PAIRS = 3;

/** Without a clear answer it takes this many, in case a few freak readings hide one. */
const MIN_UNDECIDED_PAIRS = 6;

/** A candidate this many times as noisy as the run is judged by its own noise alone. */
const NOISIER = 2.5;

/** The test gives up this many standard errors below `FUTILITY_SHARE` of the gain that it seeks. */
const FUTILITY_Z = 1.9;
const FUTILITY_SHARE = 0.75;

/** Giving up shows no gain only if the interval ends below this many standard deviations. */
const RULED_OUT = 4;

/** Tests at level `alpha` a candidate that has so far given `screenings`. */
export function* testInPairs(
  rule: NoiseRule,
  state: NoiseState,
  alpha: number,
  screenings: number[],
): Stage<Finding> {
  const [sign, noise, minEffect] = [
    directionSign(rule),
    noiseIn(jitterIn(state)),
    rule.min_effect ?? 0,
  ];
  const scores: number[] = [];
  while (true) {
    scores.push(yield sideAt(scores.length));
    scores.push(yield sideAt(scores.length));
    const pairs = inPairs(scores);
    const isLast = pairs.length >= rule.max_pairs;
    if (pairs.length < MIN_PAIRS && !isLast) continue;

    const { sd } = noiseIn(pooled([], [...screenings, ...sideReadings("candidate", pairs)]));
    const evidence = weigh(pairs, sign, sd > NOISIER * noise.sd ? { ...noise, df: 0 } : noise);
    const { effect, error, steady } = evidence;
    if (steady.length < MIN_PAIRS && !isLast) continue;
    const found = (reason: Verdict["reason"]): Finding => {
      const estimate = mean(sideReadings("candidate", steady));
      return {
        reason,
        effect,
        estimate,
        interval: confidenceInterval(evidence),
        pairs: pairs.length,
      };
    };
    if (Math.abs(effect) + error <= Math.abs(steady[0].best) * ROUNDING) return found("no_gain");

    if (chanceAbove(evidence, 0) <= levelPerLook(rule, alpha) && !fallsShort(effect, minEffect)) {
      const chance = luck(evidence, pairs.length, sign, screenings, scoresIn(state.best));
      if (chance <= alpha / 4) return found("gain");
      if (!isLast) continue;
      const note = `undecided, max_pairs = ${rule.max_pairs} is too few to prove it; raise it`;
      return { ...found("undecided"), note };
    }
    if (minEffect > 0 && effect > 0 && fallsShort(confidenceInterval(evidence)[1], minEffect)) {
      return found("too_small");
    }
    if (!isLast && !isFutile(rule, evidence, noise.sd)) continue;
    const [low, high] = confidenceInterval(evidence);
    const isRuledOut = low <= 0 && high <= RULED_OUT * noise.sd;
    if (isRuledOut && isFutile(rule, evidence, noise.sd)) return found("no_gain");
    if (isLast || pairs.length >= MIN_UNDECIDED_PAIRS) return found("undecided");
  }
}

function isFutile(rule: NoiseRule, { effect, error, steady }: Evidence, sd: number): boolean {
  const errorPerSd = Math.sqrt(2 / steady.length);
  // Unusual scatter is a reason to go on, not to give up.
  const usualError = Math.min(error, 1.5 * sd * errorPerSd);
  return effect <= (FUTILITY_SHARE * soughtGain(rule) / errorPerSd - FUTILITY_Z) * usualError;
}

/** The chance that a two-valued judge looks this good. Earlier readings count if they all agree. */
function luck(
  { steady }: Evidence,
  pairs: number,
  sign: number,
  screenings: number[],
  record: number[],
): number {
  const middle = (mean(sideReadings("best", steady)) + mean(sideReadings("candidate", steady))) / 2;
  const agreeing = (scores: number[], towards: number) =>
    scores.every((score) => towards * (score - middle) > 0) ? scores.length : 0;
  const good = steady.length + agreeing(screenings, sign);
  const bad = steady.length + agreeing(record, -sign);
  return coinChance(good, bad, pairs, pairs - steady.length);
}
