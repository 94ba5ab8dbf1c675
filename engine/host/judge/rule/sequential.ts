import type { Evidence } from "./blocks.ts";
import { fallsShort } from "./screen.ts";
import { tCritical, zCritical } from "./statistics.ts";
import type { NoiseSettings, Verdict } from "../../../journal/noise_types.ts";

/** The normal quantile for 85% power: it defines the smallest gain the test is meant to find. */
const POWER_Z = 1.04;

/** Testing stops once the effect is this many standard errors below that gain. */
const FUTILITY_Z = 1.64;

function maxBlocks(settings: NoiseSettings): number {
  return Math.max(Math.floor(settings.max_pairs / 2), 1);
}

/** A candidate's alpha is split evenly over the blocks after which it may be kept. */
export function levelPerLook(settings: NoiseSettings, alpha: number): number {
  return alpha / Math.max(maxBlocks(settings) - 1, 1);
}

/** The smallest gain that `max_pairs` usually finds, in standard deviations of one reading. */
export function detectableGain(settings: NoiseSettings, alpha: number): number {
  return (zCritical(levelPerLook(settings, alpha)) + POWER_Z) / Math.sqrt(maxBlocks(settings));
}

export function intervalOf({ effect, error, df }: Evidence): [number, number] {
  const margin = tCritical(0.025, df) * error;
  return [effect - margin, effect + margin];
}

/** The outcome after `blocks` blocks, or nothing if another is needed. */
export function conclude(
  settings: NoiseSettings,
  alpha: number,
  evidence: Evidence,
  blocks: number,
): Verdict["reason"] | undefined {
  const { effect, error, p } = evidence;
  const minEffect = settings.min_effect ?? 0;
  const isLast = blocks >= maxBlocks(settings);
  const proven = (blocks > 1 || isLast) && p <= levelPerLook(settings, alpha);
  if (proven && !fallsShort(effect, minEffect)) return "gain";

  const target = detectableGain(settings, alpha) * Math.sqrt(blocks);
  const futile = error === 0 ? effect <= 0 : effect / error < target - FUTILITY_Z;
  const ending = futile || isLast;
  if (effect <= 0) return ending ? "no_gain" : undefined;
  if (minEffect > 0 && fallsShort(ending ? effect : intervalOf(evidence)[1], minEffect)) {
    return "too_small";
  }
  if (!ending) return undefined;
  return isLast || intervalOf(evidence)[0] > 0 ? "unproven" : "no_gain";
}
