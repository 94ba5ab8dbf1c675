// Crucible beside the real OpenEvolve, on the same task files and the same scripted model. That
// measures a search, and no model's skill. After `deno task build`:
//
//   deno run -A --no-check tests/bench/search.ts [--seeds 20] [--calls 300] [--noisy-calls 100]
//     [--tasks smooth,valley] [--engines adaptive,greedy] [--borrow 0.5] [--jobs 1] [--unconfined]
//     [--simulate valley]   # on these exact tasks, runs Crucible's strategies without the engine
//   deno run -A --no-check tests/bench/search.ts --long 5000   # only the time per candidate
//
// It installs OpenEvolve from PyPI, unless `--python` names a bin folder that has it. Each run's
// figures go to stderr as it ends. With `--store DIR` they are kept in a file for each engine, and a
// run that is there is not made again: delete an engine's file when it has changed.

import { parseArgs } from "node:util";
import { pip } from "../services/support/install.ts";
import { exists } from "../support/mod.ts";
import { ENGINES, runOnce, simulate } from "./search/engines.ts";
import { ENDLESS, TASKS } from "./search/tasks.ts";

const OPENEVOLVE = "openevolve==0.4.1";

const text = (value) => ({ type: "string", default: String(value) });
const { values: flags } = parseArgs({
  options: {
    seeds: text(20),
    calls: text(300),
    "noisy-calls": text(100),
    tasks: text(Object.keys(TASKS)),
    engines: text(Object.keys(ENGINES)),
    borrow: text(0.5),
    jobs: text(1),
    long: text(0),
    python: { type: "string" },
    store: { type: "string" },
    simulate: text(""),
    unconfined: { type: "boolean" },
  },
});
const [tasks, engines] = [flags.tasks.split(","), flags.engines.split(",")];
const shared = {
  python: flags.python ?? await pip(OPENEVOLVE),
  borrow: Number(flags.borrow),
  unconfined: flags.unconfined,
};

const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
const limitOf = (task) => Number(flags[TASKS[task].noise ? "noisy-calls" : "calls"]);

function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return mean([Math.floor, Math.ceil].map((round) => sorted[round((sorted.length - 1) / 2)]));
}

function table(title, headings, rows) {
  const lines = [headings, headings.map(() => "---"), ...rows].map((row) =>
    `| ${row.join(" | ")} |`
  );
  console.log(`${title}\n\n${lines.join("\n")}\n`);
}

async function stored(job, options, task) {
  const { seed, calls, borrow } = options;
  const unconfined = job.engine === "openevolve" ? undefined : options.unconfined;
  const key = JSON.stringify([{ ...task, trap: undefined }, seed, calls, borrow, unconfined]);
  const file = flags.store && `${flags.store}/${job.engine}.jsonl`;
  const lines = file && exists(file) ? Deno.readTextFileSync(file).trim().split("\n") : [];
  const known = lines.map((line) => JSON.parse(line)).find((run) => run.key === key);
  if (known) return known;
  const run = { ...job, ...await runOnce(job.engine, task, options), key };
  if (file) Deno.writeTextFileSync(file, `${JSON.stringify(run)}\n`, { append: true });
  return run;
}

async function runAll() {
  const seeds = Array.from({ length: Number(flags.seeds) }, (_, index) => index + 1);
  // Engines take turns, so that a busy spell of the machine falls on all of them.
  const queue = seeds.flatMap((seed) =>
    tasks.flatMap((task) => engines.map((engine) => ({ seed, task, engine })))
  ).values();
  const runs = [];
  await Promise.all(Array.from({ length: Number(flags.jobs) }, async () => {
    for (const job of queue) {
      const options = { ...shared, seed: job.seed, calls: limitOf(job.task) };
      const isSimulated = job.engine !== "openevolve" &&
        flags.simulate.split(",").includes(job.task);
      const run = isSimulated
        ? { ...job, ...simulate(job.engine, TASKS[job.task], options) }
        : await stored(job, options, TASKS[job.task]);
      runs.push(run);
      console.error(JSON.stringify({ ...run, key: undefined, marks: undefined }));
    }
  }));
  return runs;
}

function report(runs) {
  const of = (engine, task) => runs.filter((run) => run.engine === engine && run.task === task);
  // A run that never got there counts as its limit, which flatters it.
  const calls = (engine, task) => median(of(engine, task).map((run) => run.calls ?? limitOf(task)));
  const rivals = engines.includes("adaptive") ? engines.filter((it) => it !== "adaptive") : [];
  const ratios = (task) => rivals.map((rival) => calls("adaptive", task) / calls(rival, task));
  const overall = rivals.map((_, at) =>
    Math.exp(mean(tasks.map((it) => Math.log(ratios(it)[at]))))
  );
  table(
    `Model calls until one writes a program that reaches the target: medians of ${flags.seeds} ` +
      "seeds, and how many runs got there",
    ["Task", ...engines, ...rivals.map((rival) => `adaptive / ${rival}`)],
    [
      ...tasks.map((task) => [
        task,
        ...engines.map((it) =>
          `${calls(it, task)} (${of(it, task).filter((run) => run.calls).length})`
        ),
        ...ratios(task).map((ratio) => ratio.toFixed(2)),
      ]),
      ["geometric mean", ...engines.map(() => ""), ...overall.map((ratio) => ratio.toFixed(2))],
    ],
  );
  for (const task of tasks.filter((task) => TASKS[task].trap)) {
    const crossed = (it) => of(it, task).filter(({ highest }) => highest > TASKS[task].trap).length;
    table(`Runs that crossed the ${task}`, engines, [engines.map(crossed)]);
  }
  for (const task of tasks.filter((task) => TASKS[task].noise)) {
    table(
      `The ${task} task after ${limitOf(task)} calls, with noise of ${TASKS[task].noise}`,
      ["Engine", "True score of its best", "Reported minus true", "True gain within its interval"],
      engines.map((engine) => {
        const all = of(engine, task);
        const states = all.some(({ covered }) => covered !== undefined);
        return [
          engine,
          ...["truth", "error"].map((key) => median(all.map((run) => run[key])).toFixed(3)),
          states ? `${all.filter((run) => run.covered).length} of ${all.length}` : "states none",
        ];
      }),
    );
  }
  table(
    "Milliseconds of processor time for each call after the first, evaluations included: medians",
    ["Task", ...engines],
    tasks.map((task) => [
      task,
      ...engines.map((it) => of(it, task).flatMap(({ marks }) => marks ? perCall(marks) : []))
        .map((times) => times.length > 0 ? median(times).toFixed(0) : ""),
    ]),
  );
}

function perCall(marks) {
  const [first, last] = [marks[0], marks.at(-1)];
  return (last[1] - first[1]) / (last[0] - first[0]);
}

async function longRuns(calls) {
  const rows = [];
  for (const engine of engines) {
    const onMark = (mark) => console.error(engine, ...mark);
    const { marks } = await stored({ engine }, { ...shared, seed: 1, calls, onMark }, ENDLESS);
    const fifths = [0, 1, 2, 3, 4].map((at) =>
      marks.filter(([made]) => made >= at * calls / 5 && made <= (at + 1) * calls / 5)
    );
    rows.push([engine, ...fifths.map((it) => it.length > 1 ? perCall(it).toFixed(0) : "")]);
  }
  const title = `Milliseconds of processor time for each call, in each fifth of a run of ${calls}`;
  table(title, ["Engine", 1, 2, 3, 4, 5], rows);
}

if (Number(flags.long) > 0) await longRuns(Number(flags.long));
else report(await runAll());
console.log(`${OPENEVOLVE}. The model is scripted: this measures the search, not a model's skill.`);
