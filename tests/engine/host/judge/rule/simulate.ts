// Drives the real rule with a seeded, simulated judge. The score is `higher`-is-better, and the
// noise of one reading has standard deviation 1 unless a model says otherwise.

import {
  BASELINE_READINGS,
  nextStep,
  promote,
  withBaseline,
} from "../../../../../engine/host/judge/rule/mod.ts";

export const DEFAULTS = { alpha: 0.05, max_pairs: 20, direction: "higher" };

/** Uniform on (0, 1): mulberry32. */
export function seeded(seed) {
  return () => {
    seed = (seed + 0x6d2b79f5) | 0;
    let t = Math.imul(seed ^ (seed >>> 15), 1 | seed);
    t = (t + Math.imul(t ^ (t >>> 7), 61 | t)) ^ t;
    return (((t ^ (t >>> 14)) >>> 0) + 0.5) / 2 ** 32;
  };
}

const normal = (random) => Math.sqrt(-2 * Math.log(random())) * Math.cos(2 * Math.PI * random());
const lognormal = (random) => Math.exp(0.75 * normal(random)) / 1.1511;
const drifting = (slope) => (random) => (value, call) => value + normal(random) + slope * call;

/** Each model makes a judge: `(true value, call number) => reading`. */
export const MODELS = {
  "Gaussian": drifting(0),
  "skewed, bad outliers": (random) => (value) => value - lognormal(random),
  "skewed, good outliers": (random) => (value) => value + lognormal(random),
  "slow drift, improving": drifting(0.1),
  "slow drift, worsening": drifting(-0.1),
  "fast drift, improving": drifting(1),
  "fast drift, worsening": drifting(-1),
};

/** Judges that break the t-test's assumptions. */
export const AWKWARD_MODELS = {
  "rounded to 2 sigma": (random) => (value) => 2 * Math.round((value + normal(random)) / 2),
  "two values": (random) => (value) => value + (random() < 0.5 ? -1 : 1),
  "two modes": (random) => (value) => value + (random() < 0.5 ? -1 : 1) + 0.01 * normal(random),
  "autocorrelated (0.7)": (random) => {
    let level = 0;
    return (value) => value + (level = 0.7 * level + 0.714 * normal(random));
  },
};

/** Runs one candidate's trial to its verdict. `measure(side)` gives each reading. */
export function trial(rule, state, measure) {
  const scores = [];
  const sides = [];
  let step = nextStep(rule, state, scores);
  while (step.kind === "measure") {
    sides.push(step.side);
    scores.push(measure(step.side));
    step = nextStep(rule, state, scores);
  }
  return { ...step, scores, sides };
}

/** One run. Candidate `i` is truly `gains[i]` better than the best of its time. */
export function simulateRun(judge, gains, { openEnded = false, ...settings } = {}) {
  let calls = 0;
  let best = 100;
  const read = (value) => judge(value, calls++);
  let state = withBaseline(undefined, Array.from({ length: BASELINE_READINGS }, () => read(best)));
  const verdicts = gains.map((gain, i) => {
    const rule = { ...DEFAULTS, ...settings, remaining: openEnded ? undefined : gains.length - i };
    const verdict = trial(rule, state, (side) => read(side === "best" ? best : best + gain));
    state = verdict.state;
    if (verdict.kind === "keep") {
      state = promote(state, verdict);
      best += gain;
    }
    return verdict;
  });
  return { verdicts, calls, state };
}

/**
 * The share of no-op runs that keep anything, the readings a no-op costs (the baseline's
 * included), and the share of gains kept when a run has one, at each position in turn.
 */
export function figures(model, { runs, candidates = 30, gain = 2, seed = 1, ...options }) {
  const random = seeded(seed);
  const noOps = Array(candidates).fill(0);
  let [falseRuns, calls, found] = [0, 0, 0];
  for (let run = 0; run < runs; run++) {
    const idle = simulateRun(model(random), noOps, options);
    falseRuns += idle.verdicts.some(({ kind }) => kind === "keep");
    calls += idle.calls;
    const position = run % candidates;
    const { verdicts } = simulateRun(model(random), noOps.with(position, gain), options);
    found += verdicts[position].kind === "keep";
  }
  return { falseKeeps: falseRuns / runs, cost: calls / runs / candidates, power: found / runs };
}
