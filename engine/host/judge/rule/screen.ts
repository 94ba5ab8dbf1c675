// Screening only saves measurements. No keep rests on it, so a mistake here can lose a gain but
// never invent one.

import { fitLine, scatter, trimmedMean } from "./statistics.ts";
import type { TimedScore } from "../../../journal/noise_types.ts";

/** How far below the best a first reading may fall and still be tested, in standard deviations. */
const BENEFIT_OF_DOUBT = 0.7;

/** The same allowance below `min_effect`. */
const MIN_EFFECT_DOUBT = 2;

/**
 * A slope this many standard errors from zero is taken for drift. Missing a worsening drift loses
 * gains, while missing an improving one only costs readings.
 */
const DRIFT_STRENGTH = { worsening: 1, improving: 2.5 };

export interface Forecast {
  score: number;
  sd: number;
}

/** What the best would score at reading number `at`. `sign` is 1 when higher is better, else -1. */
export function forecast(best: TimedScore[], at: number, sign: number): Forecast | undefined {
  if (best.length < 2) return undefined;
  const scores = best.map(({ score }) => score);
  const line = best.length > 3 ? fitLine(best.map((reading) => reading.at), scores) : undefined;
  if (line && line.strength > DRIFT_STRENGTH[sign * line.slope < 0 ? "worsening" : "improving"]) {
    return { score: line.at(at), sd: line.errorAt(at) };
  }
  const variance = scatter(scores) / (scores.length - 1);
  return { score: trimmedMean(scores), sd: Math.sqrt(variance * (1 + 1 / scores.length)) };
}

export function isClearLoser(gain: number, sd: number, minEffect: number): boolean {
  return gain + BENEFIT_OF_DOUBT * sd <= 0 || fallsShort(gain + MIN_EFFECT_DOUBT * sd, minEffect);
}

/** Forgives rounding: 0.3 - 0.2 does not fall short of 0.1. */
export function fallsShort(gain: number, minEffect: number): boolean {
  return gain < minEffect * (1 - 1e-9);
}
