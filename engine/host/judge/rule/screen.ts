// The screen compares a candidate with the best's record, which costs no readings of the best. No
// keep rests on it, so a mistake here can lose a gain but never invent one.

import { signOf } from "./pairs.ts";
import { DEFAULT_NOISE, pooledNoise, scoresIn } from "./state.ts";
import { fallsShort, fitLine, mean, withoutSpikes } from "./statistics.ts";
import type { NoiseRule, NoiseState, Side } from "../../../journal/noise_types.ts";

/** The gain that the default `max_pairs` should nearly always find, in standard deviations. */
const SOUGHT_GAIN = 2;

/** A candidate is dropped this many standard errors below that gain. */
const DOUBT = 2.2;

/** It passes this many standard errors above the best, or if it lasts for `MOST_READINGS`. */
const PROMISE = 3;
const MOST_READINGS = 4;

/** A reading this many standard errors from its forecast may be a spike or a slow spell. */
const SURPRISE = 3.5;

/** After this many readings without one of the best, its record alone drops nothing. */
const STALE_AFTER = 8;

/** A slope this many standard errors from zero is taken for drift. */
const DRIFT_STRENGTH = 2.5;

/** The smallest gain that the rule looks for, in standard deviations of one reading. */
export function soughtGain({ max_pairs }: NoiseRule): number {
  return SOUGHT_GAIN * Math.min(Math.sqrt(DEFAULT_NOISE.max_pairs / max_pairs), 1);
}

/** What the best would score now, and that figure's variance in units of one reading's. */
function forecast({ best, clock }: NoiseState): { level: number; leverage: number } {
  const scores = withoutSpikes(scoresIn(best));
  const times = best.filter(({ score }) => scores.includes(score)).map(({ at }) => at);
  const line = scores.length > 4 ? fitLine(times, scores) : undefined;
  return line && line.strength > DRIFT_STRENGTH
    ? { level: line.at(clock), leverage: line.leverageAt(clock) }
    : { level: mean(scores), leverage: 1 / scores.length };
}

/** Screens a candidate that has given `first`. Returns its mean score and gain if it is dropped. */
export function* screen(
  rule: NoiseRule,
  state: NoiseState,
  first: number,
): Generator<Side, { estimate: number; effect: number } | undefined, number> {
  const { level, leverage } = forecast(state);
  const { sd } = pooledNoise(state);
  const errorOf = (count: number) => sd * Math.sqrt(1 / count + leverage);
  const isSurprise = (score: number) => Math.abs(score - level) > SURPRISE * errorOf(1);
  const sought = Math.max(soughtGain(rule) * sd, rule.min_effect ?? 0);

  const last = state.best.at(-1)!;
  // A record from one sitting, as a baseline's is, may lie wholly in a fast spell.
  const isOneSitting = last.at - state.best[0].at < state.best.length;
  let isTrusted = state.clock - last.at <= STALE_AFTER && !isSurprise(last.score) &&
    !(isOneSitting && sd > 0);
  let mayRetry = sd > 0;
  let scores = [first];
  while (true) {
    const estimate = mean(scores);
    const [effect, error] = [signOf(rule) * (estimate - level), errorOf(scores.length)];
    const hope = effect + DOUBT * error;
    if (hope > 0 && !fallsShort(hope, sought)) {
      if (effect > PROMISE * error || scores.length === MOST_READINGS) return;
      scores.push(yield "candidate");
      continue;
    }
    const newest = scores.at(-1)!;
    const isSuspect = mayRetry && signOf(rule) * (newest - level) < 0 && isSurprise(newest);
    // If the best has moved too, only pairs can tell.
    if ((isSuspect || !isTrusted) && isSurprise(yield "best")) return;
    if (!isSuspect) return { estimate, effect };
    [isTrusted, mayRetry] = [true, false];
    scores = scores.with(-1, yield "candidate");
  }
}
