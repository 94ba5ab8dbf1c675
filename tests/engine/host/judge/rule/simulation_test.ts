// A small version of tests/bench/noise.ts.

import assert from "node:assert/strict";
import {
  AWKWARD_MODELS,
  comparisonFigures,
  gainFigures,
  MACHINE_MODELS,
  MODELS,
  noOpFigures,
  SPIKY,
} from "./simulate.ts";

for (const [name, model] of Object.entries({ ...MODELS, ...AWKWARD_MODELS, ...MACHINE_MODELS })) {
  Deno.test(`S1: at most 5% of runs keep a no-op (${name})`, () => {
    const { falseKeeps } = noOpFigures(model, { runs: 100 });
    assert.ok(falseKeeps <= 0.05, `${falseKeeps} of runs kept a no-op`);
  });
}

for (const openEnded of [false, true]) {
  const length = openEnded ? "unknown" : "known";
  Deno.test(`S1: Gaussian no-ops and large gains are cheap, and small gains kept (length ${length})`, () => {
    const { falseKeeps, cost } = noOpFigures(MODELS.Gaussian, { runs: 100, openEnded, seed: 2 });
    assert.ok(falseKeeps <= 0.05 && cost <= 4, `${falseKeeps} kept, at ${cost} readings each`);
    const small = gainFigures(MODELS.Gaussian, { runs: 300, openEnded });
    assert.ok(small.power >= 0.9, `${small.power} of two-sigma gains were kept`);
    const large = gainFigures(MODELS.Gaussian, { runs: 60, gain: 10, openEnded });
    assert.ok(large.power === 1 && large.cost <= 8, `a ten-sigma gain cost ${large.cost} readings`);
  });
}

Deno.test("S2: spikes, and a baseline taken in a spell, lose few clear gains", () => {
  const { "slow baseline": slow, "fast baseline": fast, "slow spells": spells } = MACHINE_MODELS;
  for (const model of [SPIKY, slow, fast, spells]) {
    const { power } = gainFigures(model, { runs: 100, gain: 30, candidates: 5 });
    assert.ok(power >= 0.85, `${power} of gains were kept`);
  }
});

Deno.test("a comparison seldom tells equal trees apart, and its interval holds the truth", () => {
  for (const model of [MODELS.Gaussian, SPIKY]) {
    const { better, worse } = comparisonFigures(model, { runs: 1000, gain: 0 });
    assert.ok(better + worse <= 0.05, `${better + worse} found a difference`);
    const { covered } = comparisonFigures(model, { runs: 400, gain: 30 });
    assert.ok(covered >= 0.93, `${covered} of intervals held the gain`);
  }
});
