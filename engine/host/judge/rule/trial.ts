// One candidate's trial. Each stage is a generator that yields the side to read and is sent the
// score, and `nextStep` replays them from the start, so the same scores always give the same step.

import { describeEffect, describeReason } from "./describe.ts";
import {
  chanceAbove,
  coinChance,
  type Evidence,
  inPairs,
  intervalOf,
  levelPerLook,
  readingsOf,
  sideAt,
  signOf,
  weigh,
} from "./pairs.ts";
import { screen, soughtGain } from "./screen.ts";
import {
  alphaShare,
  isExact,
  jitterIn,
  latest,
  needsBaselineReading,
  pooled,
  pooledNoise,
  scoresIn,
  withBaseline,
} from "./state.ts";
import { fallsShort, mean } from "./statistics.ts";
import type {
  NoiseRule,
  NoiseState,
  Side,
  Step,
  TimedScore,
  Verdict,
} from "../../../journal/noise_types.ts";

const MIN_PAIRS = 3;

/** The test gives up this many standard errors below `FUTILITY_SHARE` of the gain that it seeks. */
const FUTILITY_Z = 1.64;
const FUTILITY_SHARE = 0.7;

/** Giving up shows no gain only if the interval ends below this many standard deviations. */
const RULED_OUT = 4;

type Finding = Pick<Verdict, "reason" | "effect" | "estimate"> & Partial<Verdict>;
type Stage<Result> = Generator<Side, Result, number>;

interface Trial {
  rule: NoiseRule;
  /** The state that the trial began with. */
  before: NoiseState;
  /** Each side's readings in this trial so far. */
  taken: Record<Side, TimedScore[]>;
  /** The part of the run's alpha at stake, once the paired test has begun. */
  alpha: number;
}

/**
 * What to do next for one candidate. `scores` holds the answers to every earlier `measure` step of
 * its trial, in order, with null for an invalid reading. `state` is the one the trial began with.
 * With `winsTie`, an exact judge keeps a candidate whose score equals the best's.
 */
export function nextStep(
  rule: NoiseRule,
  state: NoiseState,
  scores: (number | null)[],
  { winsTie = false }: { winsTie?: boolean } = {},
): Step {
  const trial: Trial = { rule, before: state, taken: { best: [], candidate: [] }, alpha: 0 };
  const stages = decide(trial, winsTie);
  let next = stages.next();
  for (const [i, score] of scores.entries()) {
    if (next.done) break;
    if (score === null) {
      const note = i ? `a repeated reading of the ${next.value} was invalid` : undefined;
      return verdictOn(trial, { reason: "invalid", effect: null, estimate: null, note });
    }
    trial.taken[next.value].push({ at: state.clock + i, score });
    next = stages.next(score);
  }
  return next.done ? verdictOn(trial, next.value) : { kind: "measure", side: next.value };
}

function* decide(trial: Trial, winsTie: boolean): Stage<Finding> {
  const { rule, before, taken } = trial;
  const first = yield "candidate";
  let state = before;
  if (before.best.length === 0) {
    while (needsBaselineReading(rule, scoresIn(taken.best))) yield "best";
    state = withBaseline(before, scoresIn(taken.best));
  }
  if (isExact(rule, state)) {
    const finding = yield* decideExactly(rule, state.best.at(-1)!.score, first, winsTie);
    // Nothing is known of noise that has only just shown itself, so it lends the test nothing.
    return finding ?? (yield* testInPairs(trial, { ...state, jitter: [] }));
  }
  const dropped = yield* screen(rule, state, first);
  return dropped ? { reason: "screened", ...dropped } : yield* testInPairs(trial, state);
}

/** Returns nothing if a repeat disagrees. */
function* decideExactly(
  rule: NoiseRule,
  best: number,
  first: number,
  winsTie: boolean,
): Stage<Finding | undefined> {
  const effect = first === best ? 0 : signOf(rule) * (first - best);
  const measured = { effect, estimate: first, exact: true };
  if (effect < 0 || (effect === 0 && !winsTie)) return { reason: "no_gain", ...measured };
  if (fallsShort(effect, rule.min_effect ?? 0)) return { reason: "too_small", ...measured };
  // The best is read again too, in case it is the machine that has changed.
  if (!rule.exact && ((yield "best") !== best || (yield "candidate") !== first)) return;
  return { reason: "gain", ...measured };
}

/** The test that a keep rests on. Its effect uses no reading that got the candidate this far. */
function* testInPairs(trial: Trial, state: NoiseState): Stage<Finding> {
  const { rule, taken } = trial;
  const alpha = trial.alpha = alphaShare(rule, state);
  const [sign, noise, minEffect] = [signOf(rule), pooledNoise(state), rule.min_effect ?? 0];
  const minPairs = Math.min(MIN_PAIRS, rule.max_pairs);
  const screenings = taken.candidate.length;
  const scores: number[] = [];
  for (let count = 1;; count++) {
    scores.push(yield sideAt(scores.length));
    scores.push(yield sideAt(scores.length));
    if (count < minPairs) continue;

    const evidence = weigh(inPairs(scores), sign, noise);
    const { effect, error, steady } = evidence;
    const own = readingsOf("candidate", steady);
    const found = (reason: Verdict["reason"]): Finding => {
      return { reason, effect, estimate: mean(own), interval: intervalOf(evidence), pairs: count };
    };
    const isLast = count >= rule.max_pairs;
    if (steady.length < minPairs && !isLast) continue;

    const earlier = scoresIn(taken.candidate.slice(0, screenings));
    const isShown = !isRounding(evidence) && chanceAbove(evidence, 0) <= levelPerLook(rule, alpha);
    if (isShown && !fallsShort(effect, minEffect)) {
      if (luck(evidence, count, sign, earlier, scoresIn(state.best)) <= alpha / 3) {
        return found("gain");
      }
      if (!isLast) continue;
      const why = `undecided, max_pairs = ${rule.max_pairs} is too few to prove it; raise it`;
      return { ...found("undecided"), note: why };
    }
    if (minEffect > 0 && effect > 0 && fallsShort(intervalOf(evidence)[1], minEffect)) {
      return found("too_small");
    }
    const expected = FUTILITY_SHARE * soughtGain(rule) * Math.sqrt(steady.length / 2);
    // Unusual scatter is a reason to go on, not to give up.
    const usualError = Math.min(error, 1.5 * noise.sd * Math.sqrt(2 / steady.length));
    const isFutile = isRounding(evidence) || effect <= (expected - FUTILITY_Z) * usualError;
    if (!isFutile && !isLast) continue;
    const [low, high] = intervalOf(evidence);
    const isRuledOut = isRounding(evidence) || (low <= 0 && high <= RULED_OUT * noise.sd);
    if (isRuledOut || isLast || count >= 2 * MIN_PAIRS) {
      return found(isRuledOut && isFutile ? "no_gain" : "undecided");
    }
  }
}

function isRounding({ effect, error, steady }: Evidence): boolean {
  return Math.abs(effect) + error <= Math.abs(steady[0].best) * 1e-13;
}

/** The chance that a two-valued judge looks this good. Earlier readings count if they all agree. */
function luck(
  { steady }: Evidence,
  pairs: number,
  sign: number,
  screenings: number[],
  record: number[],
): number {
  const middle = (mean(readingsOf("best", steady)) + mean(readingsOf("candidate", steady))) / 2;
  const agreeing = (scores: number[], towards: number) =>
    scores.every((score) => towards * (score - middle) > 0) ? scores.length : 0;
  const good = steady.length + agreeing(screenings, sign);
  const bad = steady.length + agreeing(record, -sign);
  return coinChance(good, bad, pairs, pairs - steady.length);
}

function verdictOn({ rule, before, taken, alpha: staked }: Trial, finding: Finding): Verdict {
  const { reason } = finding;
  const measured = { interval: null, pairs: 0, exact: false, ...finding };
  // Alpha bounds the first false keep, so a keep hands its share on to the next candidate.
  const alpha = reason === "gain" ? 0 : staked;
  const best = latest([...before.best, ...taken.best]);
  const agrees = (readings: TimedScore[]) => readings.every((r) => r.score === readings[0].score);
  const state: NoiseState = {
    spent: before.spent + alpha,
    tested: before.tested + (alpha > 0 ? 1 : 0),
    clock: before.clock + taken.best.length + taken.candidate.length,
    best,
    exact: (isExact(rule, before) || !before.best.length) && agrees(best) &&
      agrees(taken.candidate),
    jitter: pooled(pooled(jitterIn(before), scoresIn(taken.candidate)), scoresIn(taken.best)),
  };
  // The zeros of a judge that looked exact say nothing of its noise.
  if (before.exact && !state.exact && rule.exact === undefined) {
    state.jitter = pooled(pooled([], scoresIn(taken.candidate)), scoresIn(taken.best));
  }
  const why = finding.note ?? describeReason(reason, measured.exact);
  const effect = describeEffect(measured);
  return {
    ...measured,
    kind: reason === "gain" ? "keep" : "reject",
    note: reason === "gain" ? effect : reason === "invalid" ? why : `${effect}: ${why}`,
    alpha,
    fresh: latest(taken.candidate.slice(-measured.pairs)),
    state,
  };
}
