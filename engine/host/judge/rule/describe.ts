import { allEqual, fitLine, mean, scatter, tCritical, withoutSpikes } from "./statistics.ts";
import type { Verdict } from "../../../journal/noise_types.ts";

const REASONS: Record<Exclude<Verdict["reason"], "gain">, string> = {
  screened: "not promising enough to measure again",
  no_gain: "no gain beyond the noise",
  too_small: "below min_effect",
  undecided: "undecided, too uncertain to keep",
  invalid: "the reading was invalid",
};

export function describeReason(reason: Verdict["reason"], exact: boolean): string {
  if (exact && reason === "no_gain") return "no better than the best";
  return reason === "gain" ? "a real gain" : REASONS[reason];
}

function significant(value: number, digits = 3): string {
  return String(Number(value.toPrecision(digits)));
}

function signed(value: number): string {
  return `${value > 0 ? "+" : ""}${significant(value)}`;
}

/** `gain +2.1 (95% interval +1.4 to +2.8, 8 pairs)`. */
export function describeEffect(
  { effect, interval, pairs, exact }: Pick<Verdict, "effect" | "interval" | "pairs" | "exact">,
): string {
  if (effect === null) return "gain unknown";
  if (exact) return `gain ${signed(effect)} (exact)`;
  const basis = interval
    ? `95% interval ${signed(interval[0])} to ${signed(interval[1])}, ${pairs} pairs`
    : "at the screen";
  return `gain ${signed(effect)} (${basis})`;
}

export interface Spread {
  count: number;
  mean: number;
  sd: number;
  min: number;
  max: number;
  /** The change from one reading to the next, when the readings clearly trend. */
  drift?: number;
}

/** Summarises one or more readings of the same tree, in the order they were taken. */
export function summariseSpread(scores: number[]): Spread {
  const count = scores.length;
  const line = count > 3 ? fitLine(scores.map((_, i) => i), scores) : undefined;
  return {
    count,
    mean: mean(scores),
    sd: Math.sqrt(scatter(scores) / Math.max(count - 1, 1)),
    min: Math.min(...scores),
    max: Math.max(...scores),
    ...line && line.strength > tCritical(0.005, count - 2) ? { drift: line.slope } : {},
  };
}

/** `8 readings: mean 10.2, standard deviation 0.31 (3%), from 9.8 to 10.7`. */
export function describeSpread({ count, mean, sd, min, max, drift }: Spread): string {
  if (min === max) return count === 1 ? `1 reading: ${min}` : `${count} readings, all ${min}`;
  const share = mean === 0 ? "" : ` (${significant(100 * sd / Math.abs(mean), 2)}%)`;
  const trend = drift === undefined ? "" : `, drifting ${signed(drift)} a reading`;
  const deviation = `standard deviation ${significant(sd)}${share}`;
  const range = `from ${significant(min, 6)} to ${significant(max, 6)}`;
  return `${count} readings: mean ${significant(mean, 6)}, ${deviation}, ${range}${trend}`;
}

/** One tree's level without its spikes, and how far its 95% interval reaches to either side. */
export function estimateLevel(scores: number[]): { value: number; reach: number } {
  const steady = withoutSpikes(scores);
  const [value, df] = [mean(steady), steady.length - 1];
  if (allEqual(steady)) return { value, reach: 0 };
  return { value, reach: tCritical(0.025, df) * Math.sqrt(scatter(steady) / df / steady.length) };
}
