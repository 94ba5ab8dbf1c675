import assert from "node:assert/strict";
import { changesIn, metricFigures } from "../../../../engine/host/judge/changes.ts";
import { OutOfTime } from "../../../../engine/host/judge/measure.ts";
import { Pairs } from "../../../../engine/host/judge/pairs.ts";
import { AWKWARD_MODELS, MODELS, seeded } from "./rule/simulate.ts";

const QUESTION = { alpha: 0.05, max_pairs: 12 };

/** `read(side)` gives each metric's value. */
async function changesOf(read, question = {}, better = "lower") {
  const pairs = new Pairs((side) => {
    const metrics = read(side).map((value, index) => [index, { value, unit: "", better }]);
    return Promise.resolve({ score: 0, metrics: Object.fromEntries(metrics) });
  });
  const figures = metricFigures((await pairs.at("best", 0)).metrics);
  return await changesIn(pairs, figures, { ...QUESTION, ...question });
}

for (
  const [name, model] of [["Gaussian", MODELS.Gaussian], [
    "two-valued",
    AWKWARD_MODELS["two values"],
  ]]
) {
  Deno.test(`twenty ${name} metrics of identical code give a regression in at most 5% of runs`, async () => {
    const judge = model(seeded(1));
    let alarms = 0;
    for (let run = 0; run < 200; run++) {
      const changes = await changesOf(() => Array.from({ length: 20 }, () => judge(100, 0)));
      if (changes.some(({ verdict }) => verdict === "worse")) alarms++;
    }
    assert.ok(alarms <= 10, `${alarms} of 200`);
  });
}

Deno.test("a noisy change has its direction, its share and an interval, at any level", async () => {
  const judge = MODELS.Gaussian(seeded(2));
  const read = (side) =>
    (side === "best" ? [100, 100, 100, -100] : [120, 80, 100, -80]).map((value) => judge(value, 0));
  const verdicts = async (...args) =>
    (await changesOf(read, ...args)).map(({ verdict }) => verdict);
  assert.deepEqual(await verdicts(), ["worse", "better", "same", "worse"]);
  assert.deepEqual(await verdicts({}, "higher"), ["better", "worse", "same", "better"]);
  assert.deepEqual(await verdicts({ tolerance: 0.1 }), ["worse", "better", "same", "worse"]);
  assert.deepEqual(await verdicts({ tolerance: 0.3 }), ["same", "same", "same", "same"]);
  assert.deepEqual(await verdicts({}, null), ["undecided", "undecided", "same", "undecided"]);
  const changes = await changesOf(read);
  for (const [index, truth] of [0.2, -0.2, 0, 0.2].entries()) {
    const { change, interval: [low, high] } = changes[index];
    assert.ok(
      low < change && change < high && Math.abs(change - truth) < 0.03,
      `${index}: ${change}`,
    );
  }
});

Deno.test("when time runs out, the readings so far decide what they can", async () => {
  const judge = MODELS.Gaussian(seeded(3));
  const within = (readings) =>
    changesOf((side) => {
      if (readings-- === 0 || readings < 0) throw new OutOfTime();
      return [100 + 20 * judge(0, 0), judge(side === "best" ? 100 : 200, 0)];
    });
  assert.deepEqual((await within(13)).map(({ verdict, pairs }) => [verdict, pairs <= 6]), [[
    "undecided",
    true,
  ], ["worse", true]]);
  assert.equal((await within(3))[1].note, "too few readings");
});
