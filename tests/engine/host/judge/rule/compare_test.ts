import assert from "node:assert/strict";
import { boundStep, compareStep } from "../../../../../engine/host/judge/rule/mod.ts";
import { compare, DEFAULTS, MODELS, seeded } from "./simulate.ts";

const LOWER = { ...DEFAULTS, direction: "lower" };
const exact = (best, candidate) => (side) => side === "best" ? best : candidate;

function jittery(best, candidate) {
  const judge = MODELS.Gaussian(seeded(1));
  return (side) => judge(exact(best, candidate)(side), 0);
}

function bound(question, measure, values = []) {
  let step;
  while ((step = boundStep({ ...LOWER, ...question }, values)).kind === "measure") {
    values.push(measure("best"));
  }
  return [step.finding, values.length];
}

Deno.test("an exact judge is compared in a few readings, with no interval to speak of", () => {
  const outcome = (question, candidate) => {
    const result = compare({ ...LOWER, ...question }, exact(100, candidate));
    return [result.finding, result.pairs, result.exact, result.interval];
  };
  assert.deepEqual(outcome({}, 100), ["same", 2, true, [0, 0]]);
  assert.deepEqual(outcome({}, 90), ["better", 3, true, [10, 10]]);
  assert.deepEqual(outcome({ exact: true }, 101), ["worse", 1, true, [-1, -1]]);
  assert.deepEqual(outcome({ exact: false }, 90), ["better", 4, false, [10, 10]]);
  assert.deepEqual(outcome({ exact: false }, 100), ["same", 4, false, [0, 0]]);
});

Deno.test("a margin moves the line, and sitting on it is the same, rounding aside", () => {
  const finding = (margin, measure) => compare({ ...LOWER, margin }, measure).finding;
  assert.equal(finding(-5, exact(100, 104)), "better");
  assert.equal(finding(-5, exact(100, 106)), "worse");
  assert.equal(finding(-0.05 * 1.1, exact(1.1, 1.155)), "same");
  assert.equal(finding(-5, jittery(100, 100)), "better");
  assert.equal(finding(-5, jittery(100, 110)), "worse");
  assert.equal(finding(-5, jittery(100, 105)), "undecided");
});

Deno.test("a clear noisy gain takes a few pairs, and a spike moves neither it nor its levels", () => {
  for (let spike = -1; spike < 8; spike++) {
    const measure = jittery(100, 90);
    const result = compare(LOWER, (side, call) => measure(side) + (call === spike ? 150 : 0));
    const { finding, pairs, best, candidate, interval: [low, high], note } = result;
    assert.ok(finding === "better" && pairs >= 4 && pairs <= 6, note);
    assert.ok(low < 10 && 10 < high && high - low < 8, note);
    assert.ok(Math.abs(best - 100) < 2 && Math.abs(candidate - 90) < 2);
  }
  assert.equal(compare({ ...LOWER, minPairs: 9 }, jittery(100, 90)).pairs, 9);
});

Deno.test("equal noisy trees are undecided, or the same to within min_effect", () => {
  const { finding, pairs, note } = compare(LOWER, jittery(100, 100));
  assert.deepEqual([finding, pairs], ["undecided", LOWER.max_pairs]);
  assert.match(note, /95% interval .*undecided/);
  assert.equal(compare({ ...LOWER, min_effect: 3 }, jittery(100, 100)).finding, "same");
});

Deno.test("an invalid reading ends a comparison and names its side", () => {
  assert.equal(compareStep(LOWER, [null]).invalidSide, "best");
  const { finding, invalidSide, effect } = compareStep(LOWER, [1, 2, null]);
  assert.deepEqual([finding, invalidSide, effect], ["invalid", "candidate", null]);
});

Deno.test("a bound takes as many readings as its judge needs, counting those already taken", () => {
  assert.deepEqual(bound({ limit: 5, exact: true }, () => 6), ["beyond", 1]);
  assert.deepEqual(bound({ limit: 5 }, () => 5), ["within", 2]);
  assert.deepEqual(bound({ limit: 5, direction: "higher" }, () => 4), ["beyond", 2]);
  assert.deepEqual(bound({ limit: 150 }, jittery(100)), ["within", 3]);
  assert.deepEqual(bound({ limit: 50 }, jittery(100)), ["beyond", 3]);
  assert.deepEqual(bound({ limit: 100 }, jittery(100)), ["undecided", 20]);
  assert.deepEqual(bound({ limit: 110 }, assert.fail, [99, 250, 101, 100, 100.5]), ["within", 5]);
  assert.deepEqual(bound({ limit: 1 }, () => null), ["invalid", 1]);
});
