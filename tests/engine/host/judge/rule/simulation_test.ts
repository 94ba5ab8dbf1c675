// A small version of tests/bench/noise.ts.

import assert from "node:assert/strict";
import { AWKWARD_MODELS, figures, MODELS } from "./simulate.ts";

const RUNS = 150;

const cases = [
  ...Object.entries(MODELS),
  ["Gaussian, in a run of unknown length", MODELS.Gaussian, { openEnded: true }],
];

for (const [name, model, options] of cases) {
  Deno.test(`S1: no-ops are rarely kept and cheap, and real gains are found (${name})`, () => {
    const { falseKeeps, power, cost } = figures(model, { runs: RUNS, ...options });
    assert.ok(falseKeeps <= 0.05, `${falseKeeps} of runs kept a no-op`);
    assert.ok(power >= 0.8, `${power} of two-sigma gains were kept`);
    assert.ok(cost <= 8, `a no-op cost ${cost} readings`);
  });
}

Deno.test("S1: coarse, two-mode and autocorrelated judges stay under alpha too", () => {
  for (const [name, model] of Object.entries(AWKWARD_MODELS)) {
    assert.ok(figures(model, { runs: RUNS / 2 }).falseKeeps <= 0.05, name);
  }
});
