// The figures in docs/noise.md: deno run --no-check tests/bench/noise.ts [runs]

import {
  AWKWARD_MODELS,
  comparisonFigures,
  gainFigures,
  MACHINE_MODELS,
  MODELS,
  noOpFigures,
  SPIKY,
} from "../engine/host/judge/rule/simulate.ts";

const runs = Number(Deno.args[0] ?? 1500);
const seed = 2024;
const percent = (share) => `${(100 * share).toFixed(1)}%`;

function table(headings, rows, cells) {
  const print = (row) => console.log(`| ${row.join(" | ")} |`);
  print(headings);
  print(headings.map(() => "---"));
  for (const [name, model, options] of rows) {
    print([name, ...cells(model, { runs, seed, ...options })]);
  }
  console.log();
}

const HEADINGS = ["Runs that keep a no-op", "Gains kept", "Readings per no-op", "Per gain"];

function runCells(model, { gain, ...options }) {
  const [idle, found] = [noOpFigures(model, options), gainFigures(model, { gain, ...options })];
  return [
    percent(idle.falseKeeps),
    percent(found.power),
    idle.cost.toFixed(1),
    found.cost.toFixed(1),
  ];
}

table(["Noise", ...HEADINGS], [
  ...Object.entries({ ...MODELS, ...AWKWARD_MODELS, ...MACHINE_MODELS }),
  ["a gain of 30, sigma 5, spikes of 150", SPIKY, { gain: 30 }],
], runCells);

table(
  ["Gaussian noise, with", ...HEADINGS],
  [
    ["a 10 sigma gain", { gain: 10 }],
    ["length unknown", { openEnded: true }],
    ["5 candidates", { candidates: 5 }],
    ["10 candidates", { candidates: 10 }],
    ["200 candidates, length unknown", { candidates: 200, openEnded: true, runs: runs / 3 }],
    ["a 1 sigma gain", { gain: 1 }],
    ["a 1 sigma gain, `max_pairs = 80`", { gain: 1, max_pairs: 80, runs: runs / 10 }],
    ["`max_pairs = 10`", { max_pairs: 10 }],
  ].map(([name, options]) => [name, MODELS.Gaussian, options]),
  runCells,
);

table(["Comparison", "Better", "Worse", "Interval holds the truth", "Pairs"], [
  ["Gaussian, no gain", MODELS.Gaussian, { gain: 0 }],
  ["Gaussian, 2 sigma", MODELS.Gaussian, { gain: 2 }],
  ["Gaussian, 10 sigma", MODELS.Gaussian, { gain: 10 }],
  ["spikes, no gain", MACHINE_MODELS.spikes, { gain: 0 }],
  ["spikes, 10 sigma", MACHINE_MODELS.spikes, { gain: 10 }],
  ["slow spells, 10 sigma", MACHINE_MODELS["slow spells"], { gain: 10 }],
  ["two values, no gain", AWKWARD_MODELS["two values"], { gain: 0 }],
], (model, options) => {
  const { better, worse, covered, pairs } = comparisonFigures(model, options);
  return [percent(better), percent(worse), percent(covered), pairs.toFixed(1)];
});
