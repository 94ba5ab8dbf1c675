// The figures in docs/noise.md: deno run --no-check tests/bench/noise.ts [runs]

import { AWKWARD_MODELS, figures, MODELS } from "../engine/host/judge/rule/simulate.ts";

const runs = Number(Deno.args[0] ?? 2400);
const percent = (share) => `${(100 * share).toFixed(1)}%`;

function table(title, rows) {
  console.log(`\n| ${title} | Runs that keep a no-op | Gains kept | Readings per no-op |`);
  console.log("| --- | --- | --- | --- |");
  for (const [name, model, options] of rows) {
    const { falseKeeps, power, cost } = figures(model, { runs, ...options });
    console.log(`| ${name} | ${percent(falseKeeps)} | ${percent(power)} | ${cost.toFixed(1)} |`);
  }
}

table("Noise", Object.entries({ ...MODELS, ...AWKWARD_MODELS }));
table("Run", [
  ["30 candidates, length unknown", MODELS.Gaussian, { openEnded: true }],
  ["120 candidates", MODELS.Gaussian, { candidates: 120, runs: runs / 2 }],
  ["200 candidates, length unknown", MODELS.Gaussian, {
    candidates: 200,
    openEnded: true,
    runs: runs / 3,
  }],
  ["1 sigma gain", MODELS.Gaussian, { gain: 1 }],
  ["1 sigma gain, `max_pairs = 80`", MODELS.Gaussian, { gain: 1, max_pairs: 80, runs: runs / 2 }],
  ["`max_pairs = 10`", MODELS.Gaussian, { max_pairs: 10 }],
  ["10 sigma gain, `max_pairs = 4`", MODELS.Gaussian, { gain: 10, max_pairs: 4 }],
]);
