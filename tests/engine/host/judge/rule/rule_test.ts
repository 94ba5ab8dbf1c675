import assert from "node:assert/strict";
import {
  bestEstimate,
  describeSpread,
  isExact,
  needsBaselineReading,
  nextStep,
  promote,
  summariseSpread,
  withBaseline,
} from "../../../../../engine/host/judge/rule/mod.ts";
import { tCritical, tTail } from "../../../../../engine/host/judge/rule/statistics.ts";
import { DEFAULTS, MODELS, seeded, simulateRun, trial } from "./simulate.ts";

const RULE = { ...DEFAULTS, exact: false, remaining: 30 };
const steady = (score) => withBaseline(undefined, Array(5).fill(score));
const exact = (best, candidate) => (side) => side === "best" ? best : candidate;
const order = ({ sides }) => sides.map((side) => side === "best" ? "A" : "B").join("");
const JITTERY = withBaseline(undefined, [100.2, 99.7, 100.4, 99.8, 99.9]);

function jittery(best, candidate, seed = 1) {
  const judge = MODELS.Gaussian(seeded(seed));
  return (side) => exact(best, candidate)(side) + 0.3 * judge(0, 0);
}

function startingWith(first, measure) {
  let calls = 0;
  return (side) => calls++ === 0 ? first : measure(side);
}

Deno.test("the t distribution matches published tables far into the tail", () => {
  assert.ok(Math.abs(tCritical(0.025, 9) - 2.262) < 1e-3);
  assert.ok(Math.abs(tTail(3.883, 19) / 0.0005 - 1) < 0.01);
  assert.ok(Math.abs(tTail(12.924, 3) / 0.0005 - 1) < 0.01);
  assert.ok(Math.abs(tTail(-1, 1) - 0.75) < 1e-6);
});

Deno.test("a loser costs no alpha, and one reading unless it is bad enough to be a spike", () => {
  const clear = trial(RULE, JITTERY, jittery(100, 90));
  assert.deepEqual([clear.reason, order(clear)], ["screened", "BAB"]);
  const slight = trial(RULE, clear.state, exact(100, 99.5));
  assert.deepEqual([slight.reason, order(slight), slight.state.spent], ["screened", "B", 0]);
});

Deno.test("a promising candidate is measured in pairs whose order cancels drift", () => {
  assert.equal(order(trial(RULE, steady(1), exact(1, 2))), "BABBABA");
});

Deno.test("a keep reports its effect and interval, in either direction", () => {
  for (const [direction, score] of [["higher", 105], ["lower", 95]]) {
    const { kind, effect, interval, note } = trial(
      { ...RULE, direction },
      JITTERY,
      jittery(100, score),
    );
    assert.equal(kind, "keep");
    assert.ok(interval[0] < 5 && 5 < interval[1] && interval[0] < effect && effect < interval[1]);
    assert.match(note, /^gain \+[\d.]+ \(95% interval \+[\d.]+ to \+[\d.]+, \d+ pairs\)$/);
  }
});

Deno.test("the recorded best leaves out the lucky first reading", () => {
  const verdict = trial(RULE, JITTERY, startingWith(500, jittery(100, 105)));
  assert.ok(Math.abs(verdict.estimate - 105) < 0.5);
  assert.ok(Math.abs(bestEstimate(promote(verdict.state, verdict)) - 105) < 0.5);
});

Deno.test("S2: a spike is dropped and the smaller real gain after it is kept", () => {
  const spike = trial(RULE, JITTERY, startingWith(150, jittery(100, 100)));
  assert.equal(spike.kind, "reject");
  assert.equal(trial(RULE, spike.state, jittery(100, 102)).kind, "keep");
});

Deno.test("S2: a spike in any baseline reading does not hide a smaller real gain", () => {
  for (let i = 0; i < 5; i++) {
    const state = withBaseline(undefined, Array(5).fill(100).with(i, 150));
    assert.equal(bestEstimate(state), 100);
    assert.equal(trial(RULE, state, jittery(100, 102)).kind, "keep");
  }
});

Deno.test("S3: no no-op is kept when the judge drifts 1% a call, but a real gain is", () => {
  const drifts = [1, -1].flatMap((sign) => [
    (value, call) => value * (1 + sign * 0.01) ** call,
    (value, call) => value + sign * call,
  ]);
  for (const judge of drifts) {
    const { verdicts } = simulateRun(judge, Array(30).fill(0).with(20, 10));
    assert.deepEqual(verdicts.flatMap(({ kind }, i) => kind === "keep" ? [i] : []), [20]);
  }
});

Deno.test("a judge that suddenly scores everything worse does not screen gains out for ever", () => {
  const judge = (value, call) => call < 5 ? value : value - 50;
  const { verdicts } = simulateRun(judge, Array(12).fill(1));
  assert.deepEqual(verdicts.slice(6).map(({ kind }) => kind), Array(6).fill("keep"));
});

Deno.test("a deterministic judge keeps the smallest gain and spends one reading on a no-op", () => {
  const gain = trial(RULE, steady(0.1), exact(0.1, 0.100001));
  assert.deepEqual([gain.kind, gain.estimate], ["keep", 0.100001]);
  assert.equal(trial(RULE, steady(0.1), exact(0.1, 0.1)).scores.length, 1);
  assert.equal(trial(RULE, steady(0.3), exact(0.3, 0.1 + 0.2)).kind, "reject");
});

Deno.test("four pairs that agree by luck on a coarse judge prove nothing", () => {
  const state = withBaseline(undefined, [0, 1, 0, 1, 0]);
  const { kind, pairs } = trial(RULE, state, exact(0, 1));
  assert.ok(kind === "keep" && pairs > 4, `kept after ${pairs} pairs`);
});

Deno.test("min_effect rejects a real but smaller gain, and keeps one that equals it", () => {
  const rule = { ...RULE, min_effect: 3 };
  assert.equal(trial(rule, JITTERY, startingWith(104, jittery(100, 102))).reason, "too_small");
  assert.equal(order(trial(rule, JITTERY, jittery(100, 101))), "BA");
  assert.equal(trial(rule, JITTERY, jittery(100, 104)).kind, "keep");
  assert.equal(trial({ ...RULE, min_effect: 0.1 }, steady(0.2), exact(0.2, 0.3)).kind, "keep");
});

Deno.test("a small max_pairs is honoured, and says so when it can prove nothing", () => {
  const within = (max_pairs, remaining, alpha = 0.05) =>
    trial({ ...RULE, max_pairs, remaining, alpha }, steady(1), exact(1, 2));
  assert.deepEqual([within(5, 30).kind, within(5, 30).pairs], ["keep", 3]);
  assert.equal(within(2, 1).kind, "keep");
  assert.match(within(2, 30, 0.01).note, /max_pairs = 2 is too few/);
});

Deno.test("an invalid reading rejects the candidate and names the side", () => {
  assert.equal(nextStep(RULE, JITTERY, [null]).reason, "invalid");
  const verdict = nextStep(RULE, JITTERY, [105, 100, null]);
  assert.match(verdict.note, /of the candidate was invalid/);
  assert.equal(verdict.state.spent, verdict.alpha);
});

Deno.test("without a baseline the first candidate measures it", () => {
  assert.equal(trial(RULE, withBaseline(undefined, []), jittery(100, 105)).kind, "keep");
});

Deno.test("alpha is never used up, however a run is extended, and survives as JSON", () => {
  for (const remaining of [undefined, 1, 30]) {
    let state = steady(0);
    for (let best = 0; best < 200; best++) {
      const verdict = trial({ ...DEFAULTS, remaining }, state, exact(best, best + 1));
      assert.equal(verdict.kind, "keep");
      assert.equal(verdict.state.spent, state.spent + verdict.alpha);
      state = JSON.parse(JSON.stringify(promote(verdict.state, verdict)));
    }
    assert.ok(state.spent < DEFAULTS.alpha);
    assert.equal(withBaseline(state, [1, 2]).spent, state.spent);
  }
});

Deno.test("the last candidates of a run of known length get more alpha", () => {
  const spike = () => startingWith(150, jittery(100, 100));
  const share = (remaining) => trial({ ...RULE, remaining }, JITTERY, spike()).alpha;
  assert.ok(share(120) > 0 && share(120) < share(1) / 2);
});

Deno.test("repeated readings are described, and only a spread draws the table", () => {
  assert.equal(describeSpread(summariseSpread([3, 3, 3])), "3 readings, all 3");
  assert.equal(
    describeSpread(summariseSpread([9, 11, 10])),
    "3 readings: mean 10, standard deviation 1 (10%), from 9 to 11",
  );
  assert.match(describeSpread(summariseSpread([1, 2, 3, 4, 5])), /drifting \+1 a reading/);
});

const UNKNOWN = { ...DEFAULTS, remaining: 30 };
const SO_FAR_EXACT = withBaseline(undefined, Array(6).fill(100));

Deno.test("a baseline is read once if declared exact, five times if noisy and six if all agree", () => {
  const count = (rule, reading) => {
    const scores = [];
    while (needsBaselineReading(rule, scores)) scores.push(reading(scores.length));
    return scores.length;
  };
  assert.equal(count({ exact: true }, () => 1), 1);
  assert.equal(count({ exact: false }, () => 1), 5);
  assert.equal(count({}, (i) => i), 5);
  assert.equal(count({}, () => 5 / 6), 6);
});

Deno.test("an exact judge costs one reading a discard and three a keep, or one if declared", () => {
  const outcome = (rule, score, options) => {
    const verdict = trial(rule, SO_FAR_EXACT, exact(100, score), options);
    assert.deepEqual([verdict.exact, verdict.estimate, verdict.alpha], [true, score, 0]);
    assert.ok(isExact(rule, promote(verdict.state, verdict)));
    return `${verdict.reason} ${order(verdict)}`;
  };
  assert.equal(outcome(UNKNOWN, 99, { winsTie: true }), "no_gain B");
  assert.equal(outcome(UNKNOWN, 100), "no_gain B");
  assert.equal(outcome(UNKNOWN, 100, { winsTie: true }), "gain BAB");
  assert.equal(outcome(UNKNOWN, 100.000001), "gain BAB");
  assert.equal(outcome({ ...UNKNOWN, min_effect: 2 }, 101), "too_small B");
  assert.equal(outcome({ ...UNKNOWN, exact: true, direction: "lower" }, 99), "gain B");
});

Deno.test("a repeat of either side that disagrees makes the judge noisy until the next series", () => {
  for (const measure of [startingWith(101, exact(100, 100)), exact(101, 101)]) {
    const { kind, exact, pairs, state } = trial(UNKNOWN, SO_FAR_EXACT, measure);
    assert.deepEqual([kind, exact, pairs, isExact(UNKNOWN, state)], ["reject", false, 3, false]);
    assert.ok(isExact(UNKNOWN, withBaseline(state, Array(6).fill(7))));
  }
  assert.equal(trial(UNKNOWN, SO_FAR_EXACT, jittery(100, 105)).kind, "keep");
});

Deno.test("a baseline that an invalid reading cut short is measured afresh", () => {
  const { state } = nextStep(UNKNOWN, withBaseline(undefined, []), [5, 4, null]);
  assert.equal(order(trial(UNKNOWN, state, exact(4, 5))), "BAAAAAAAB");
});

Deno.test("a state with only the best's readings is that of a noisy judge", () => {
  const state = { spent: 0.01, tested: 3, clock: 40, best: JITTERY.best };
  assert.ok(!isExact(UNKNOWN, { ...state, best: SO_FAR_EXACT.best }));
  assert.equal(trial(UNKNOWN, state, jittery(100, 105)).kind, "keep");
  assert.equal(trial(UNKNOWN, state, jittery(100, 100)).kind, "reject");
});

Deno.test("S2: 100 to 70 is kept whichever reading is 150 too high", () => {
  for (const sd of [0, 3]) {
    for (let spike = 0; spike < 14; spike++) {
      const noise = MODELS.Gaussian(seeded(spike));
      const judge = (value, call) => value + sd * noise(0, 0) + (call === spike ? 150 : 0);
      const [verdict] = simulateRun(judge, [-30], { direction: "lower", exact: false }).verdicts;
      assert.equal(verdict.kind, "keep", `reading ${spike}: ${verdict.note}`);
      assert.ok(Math.abs(verdict.effect - 30) < 10, verdict.note);
    }
  }
});

Deno.test("a candidate too erratic to judge is undecided, not shown to be no gain", () => {
  let calls = 0;
  const erratic = (side) => side === "best" ? 100 : [160, 20, 130, 70][calls++ % 4];
  const { reason, note } = trial(RULE, JITTERY, erratic);
  assert.equal(reason, "undecided");
  assert.match(note, /undecided/);
});

Deno.test("noise that scales with the score hides no small gain after far-off trees", () => {
  const random = seeded(3);
  for (const gains of [[-98, 0, 0, -0.08], [...Array(12).fill(5000), -4]]) {
    let kept = 0;
    for (let run = 0; run < 40; run++) {
      const noise = MODELS.Gaussian(random);
      const judge = (value) => value * (1 + noise(0, 0) / 100);
      kept += simulateRun(judge, gains, { direction: "lower" }).verdicts.at(-1).kind === "keep";
    }
    assert.ok(kept >= 36, `${kept} of 40`);
  }
});

Deno.test("the state stays small however long the run", () => {
  const { state } = simulateRun(MODELS.Gaussian(seeded(1)), Array(300).fill(0));
  assert.ok(JSON.stringify(state).length < 2000);
});
