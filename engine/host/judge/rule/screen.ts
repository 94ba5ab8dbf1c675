// The screen compares a candidate with the best's record, which costs no readings of the best. No
// keep rests on it, so a mistake here can lose a gain but never invent one.

import { directionSign, type Finding, type Stage } from "./pairs.ts";
import { DEFAULT_NOISE, isExact, jitterIn, noiseIn, scoresIn } from "./state.ts";
import { fallsShort, fitLine, mean, withoutSpikes } from "./statistics.ts";
import type { NoiseRule, NoiseState, TimedScore } from "../../../journal/noise_types.ts";

/** The gain that the default `max_pairs` should nearly always find, in standard deviations. */
const SOUGHT_GAIN = 2;

/** A candidate is dropped this many standard errors below that gain. */
const DOUBT = 2.5;

/** It passes this many standard errors above the best, or if it lasts for `MOST_READINGS`. */
const PROMISE = 3;
const MOST_READINGS = 6;

/** A reading this many standard errors from its forecast may be a spike or a slow spell. */
const SURPRISE = 3.5;

/** After this many readings without one of the best, its record alone drops nothing. */
const STALE_AFTER = 8;

/**
 * A slope this many standard errors from zero is taken for drift. Missing a worsening drift
 * loses gains, while missing an improving one only costs readings.
 */
const DRIFT_STRENGTH = { worsening: 1.5, improving: 2.5 };

/** How far a fresh reading of the best pulls the forecast down towards itself. */
const FRESH_WEIGHT = 0.4;

/** The smallest gain that the rule looks for, in standard deviations of one reading. */
export function soughtGain({ max_pairs }: NoiseRule): number {
  return SOUGHT_GAIN * Math.min(Math.sqrt(DEFAULT_NOISE.max_pairs / max_pairs), 1);
}

/** That gain in the score's units: 0 for an exact judge. */
export function resolvableGain(rule: NoiseRule, state?: NoiseState): number {
  const sd = state && !isExact(rule, state) ? noiseIn(jitterIn(state)).sd : 0;
  return Math.max(soughtGain(rule) * sd, rule.min_effect ?? 0);
}

/** What the best would score now, and that figure's variance in units of one reading's. */
function forecast(best: TimedScore[], now: number, sign: number) {
  const scores = withoutSpikes(scoresIn(best));
  const times = best.filter(({ score }) => scores.includes(score)).map(({ at }) => at);
  const line = scores.length > 5 ? fitLine(times, scores) : undefined;
  return line && line.strength > DRIFT_STRENGTH[sign * line.slope < 0 ? "worsening" : "improving"]
    ? { level: line.at(now), leverage: line.leverageAt(now) }
    : { level: mean(scores), leverage: 1 / scores.length };
}

/** Screens a candidate that has given `first`. Returns nothing if it passes. */
export function* screen(
  rule: NoiseRule,
  state: NoiseState,
  first: number,
): Stage<Finding | undefined> {
  const sign = directionSign(rule);
  let { level, leverage } = forecast(state.best, state.clock, sign);
  const { sd } = noiseIn(jitterIn(state));
  const errorOf = (count: number) => sd * Math.sqrt(1 / count + leverage);
  const isSurprise = (score: number) => Math.abs(score - level) > SURPRISE * errorOf(1);
  const sought = Math.max(soughtGain(rule) * sd, rule.min_effect ?? 0);

  const last = state.best.at(-1)!;
  // A record from one sitting, as a baseline's is, may lie wholly in a fast spell.
  const isOneSitting = last.at - state.best[0].at < state.best.length;
  let isTrusted = state.clock - last.at <= STALE_AFTER && !isSurprise(last.score) &&
    !(isOneSitting && sd > 0);
  let mayRetry = true;
  const scores = [first];
  while (true) {
    const estimate = mean(scores);
    const effect = sign * (estimate - level);
    // Allowing for all of the forecast's error would cost many readings and save few gains.
    const hope = effect + DOUBT * sd * Math.sqrt(1 / scores.length + leverage / 2);
    if (hope > 0 && !fallsShort(hope, sought)) {
      if (effect > PROMISE * errorOf(scores.length) || scores.length === MOST_READINGS) return;
      scores.push(yield "candidate");
      continue;
    }
    const newest = scores.at(-1)!;
    const isSuspect = mayRetry && sign * (newest - level) < 0 && isSurprise(newest);
    if (isTrusted && !isSuspect) return { reason: "screened", estimate, effect };

    const fresh = yield "best";
    // If the best has moved, only pairs can tell. If it may have, the candidate gets the benefit.
    if (isSurprise(fresh)) return;
    if (sign * (fresh - level) < 0) level += (fresh - level) * FRESH_WEIGHT;
    isTrusted = true;
    if (!isSuspect) continue;
    mayRetry = false;
    scores[scores.length - 1] = yield "candidate";
  }
}
