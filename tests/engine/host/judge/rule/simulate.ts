// Drives the real rule with a seeded, simulated judge. The score is `higher`-is-better, and the
// noise of one reading has standard deviation 1 unless a model says otherwise.

import {
  compareStep,
  DEFAULT_NOISE,
  needsBaselineReading,
  nextStep,
  promote,
  withBaseline,
} from "../../../../../engine/host/judge/rule/mod.ts";

export const DEFAULTS = { ...DEFAULT_NOISE, direction: "higher" };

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

const spiking = (sd, size) => (random) => (value) =>
  value + sd * normal(random) - (random() < 0.05 ? size : 0);

/** Spells that last eight readings on average, and take a fifth of the time. */
const spells = (size) => (random) => {
  let slow = random() < 0.2;
  return (value) => {
    if (random() < (slow ? 1 / 8 : 1 / 32)) slow = !slow;
    return value + normal(random) - (slow ? size : 0);
  };
};

const baselineOff = (size) => (random) => (value, call) =>
  value + normal(random) + (call < 5 ? size : 0);

/** Each model makes a judge: `(true value, call number, side) => reading`. */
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

/** What real machines and real edits do. */
export const MACHINE_MODELS = {
  "spikes": spiking(1, 150),
  "small spikes": spiking(1, 6),
  "slow spells": spells(30),
  "mild slow spells": spells(3),
  "slow baseline": baselineOff(-30),
  "fast baseline": baselineOff(30),
  "slightly fast baseline": baselineOff(2),
  "candidates 5 times as noisy": (random) => (value, _, side) =>
    value + normal(random) * (side === "best" ? 1 : 5),
  "only candidates noisy": (random) => (value, _, side) =>
    value + (side === "best" ? 0 : normal(random)),
  "lucky one time in eight": (random) => (value) => value + (random() < 1 / 8 ? 3 : 0),
};

/** A score of 100 whose readings vary by 5, and are 150 worse one time in twenty. */
export const SPIKY = spiking(5, 150);

/** Runs a comparison to its end. `measure(side, call)` gives each reading. */
export function compare(question, measure) {
  const scores = [];
  let step = compareStep(question, scores);
  while (step.kind === "measure") {
    scores.push(measure(step.side, scores.length));
    step = compareStep(question, scores);
  }
  return step;
}

/** How often comparisons of trees that differ by `gain` find each way, and hold it in their interval. */
export function comparisonFigures(model, { runs, gain, seed = 1 }) {
  const random = seeded(seed);
  const results = Array.from({ length: runs }, () => {
    const judge = model(random);
    return compare(DEFAULTS, (side, call) => judge(side === "best" ? 100 : 100 + gain, call, side));
  });
  const average = (figure) => results.reduce((total, result) => total + figure(result), 0) / runs;
  return {
    better: average(({ finding }) => finding === "better"),
    worse: average(({ finding }) => finding === "worse"),
    covered: average(({ interval }) => interval[0] <= gain && gain <= interval[1]),
    pairs: average(({ pairs }) => pairs),
  };
}

/** Runs one candidate's trial to its verdict. `measure(side)` gives each reading. */
export function trial(rule, state, measure, options) {
  const scores = [];
  const sides = [];
  let step = nextStep(rule, state, scores, options);
  while (step.kind === "measure") {
    sides.push(step.side);
    scores.push(measure(step.side));
    step = nextStep(rule, state, scores, options);
  }
  return { ...step, scores, sides };
}

/** One run. Candidate `i` is truly `gains[i]` better than the best of its time. It may stop at `until`. */
export function simulateRun(judge, gains, { openEnded = false, until, ...settings } = {}) {
  let calls = 0;
  let best = 100;
  const read = (value, side) => judge(value, calls++, side);
  const baseline = [];
  while (needsBaselineReading(settings, baseline)) baseline.push(read(best, "best"));
  let state = withBaseline(undefined, baseline);
  const verdicts = gains.slice(0, until).map((gain, i) => {
    const rule = { ...DEFAULTS, ...settings, remaining: openEnded ? undefined : gains.length - i };
    const verdict = trial(rule, state, (side) => read(side === "best" ? best : best + gain, side));
    state = verdict.state;
    if (verdict.kind === "keep") {
      state = promote(state, verdict);
      best += gain;
    }
    return verdict;
  });
  return { verdicts, calls, state };
}

/** The share of no-op runs that keep anything, and a no-op's readings, the baseline's included. */
export function noOpFigures(model, { runs, candidates = 30, seed = 1, ...options }) {
  const random = seeded(seed);
  let [falseRuns, readings] = [0, 0];
  for (let run = 0; run < runs; run++) {
    const { verdicts, calls } = simulateRun(model(random), Array(candidates).fill(0), options);
    falseRuns += verdicts.some(({ kind }) => kind === "keep");
    readings += calls;
  }
  return { falseKeeps: falseRuns / runs, cost: readings / runs / candidates };
}

/** The share of gains kept, and their readings, when a run has one at each position in turn. */
export function gainFigures(model, { runs, candidates = 30, gain = 2, seed = 1, ...options }) {
  const random = seeded(seed);
  let [kept, readings] = [0, 0];
  for (let run = 0; run < runs; run++) {
    const position = run % candidates;
    const gains = Array(candidates).fill(0).with(position, gain);
    const { verdicts } = simulateRun(model(random), gains, { ...options, until: position + 1 });
    kept += verdicts[position].kind === "keep";
    readings += verdicts[position].scores.length;
  }
  return { power: kept / runs, cost: readings / runs };
}
