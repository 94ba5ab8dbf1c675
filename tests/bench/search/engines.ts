// One run of one engine on one task.

import { turnsToTarget } from "../../engine/lanes/research/simulate_search.ts";
import { BASE_ENV, CRUCIBLE } from "../../support/cli.ts";
import { scratch } from "../../support/mod.ts";
import { cpuMs } from "./cpu.ts";
import { drawsAt, nudge, scriptedModel } from "./model.ts";
import { taskFiles, trueScore, valuesIn } from "./tasks.ts";

const [PROGRAM, EVALUATOR] = ["initial_program.py", "evaluator.py"];
const MARK_EVERY = 50;

const crucible = (strategy) => ({
  command: (unconfined) => [
    ...[...CRUCIBLE, "optimize", "--program", PROGRAM, "--evaluator", EVALUATOR],
    ...["--strategy", strategy, "--max-cost", "none", "--json"],
    ...unconfined ? ["--unconfined"] : [],
  ],
  result(_, stdout) {
    const { best_score, workspace, interval } = JSON.parse(stdout);
    return {
      reported: best_score,
      interval,
      best: Deno.readTextFileSync(`${workspace}/${PROGRAM}`),
    };
  },
});

export const ENGINES = {
  openevolve: {
    command: () => ["openevolve-run", PROGRAM, EVALUATOR, "--config", "config.yaml", "-o", "out"],
    result: (folder) => ({
      reported: JSON.parse(folder.read("out/best/best_program_info.json")).metrics.combined_score,
      best: folder.read("out/best/best_program.py"),
    }),
  },
  adaptive: crucible("adaptive"),
  greedy: crucible("greedy"),
};

/** A run is ended once the model has written a program that reaches the target, unless it is noisy. */
export async function runOnce(name, task, { seed, calls, borrow, python, unconfined, onMark }) {
  const engine = ENGINES[name];
  /** Pairs of the calls so far, and the processor time that the engine has used. */
  const marks = [];
  let stopped = false;
  await using model = scriptedModel(task, {
    seed,
    borrow,
    onCall(made) {
      if (stopped) return;
      const isThere = !task.noise && made.at(-1).score >= task.target;
      if (isThere || made.length === 1 || made.length % MARK_EVERY === 0) {
        marks.push([made.length, cpuMs(child.pid)]);
        onMark?.(marks.at(-1));
      }
      if (!isThere) return;
      stopped = true;
      Deno.kill(-child.pid, "SIGKILL");
    },
  });
  await using home = scratch();
  await using folder = scratch(taskFiles(task, { url: model.url, calls, seed }));
  const [program, ...args] = engine.command(unconfined);
  const child = new Deno.Command(program, {
    args,
    cwd: folder.dir,
    clearEnv: true,
    env: { ...BASE_ENV, HOME: home.dir, TMPDIR: home.dir, PATH: `${python}:${BASE_ENV.PATH}` },
    detached: true,
    stdin: "null",
    stdout: "piped",
    stderr: "piped",
  }).spawn();
  const [stdout, stderr] = await Promise.all(
    [child.stdout, child.stderr].map((stream) => new Response(stream).text()),
  );
  await child.status;
  if (model.calls.length === 0) throw new Error(`${name} made no call:\n${stderr.slice(-2000)}`);
  const run = {
    made: model.calls.length,
    /** Undefined if it never got there. */
    calls: model.calls.findIndex(({ score }) => score >= task.target) + 1 || undefined,
    highest: Math.max(...model.calls.map(({ score }) => score)),
    marks,
  };
  if (!task.noise) return run;
  const { reported, interval, best } = engine.result(folder, stdout);
  const truth = trueScore(task, [...valuesIn(best).values()]);
  const gain = truth - trueScore(task, Array(task.size).fill(0));
  const covered = interval ? interval[0] <= gain && gain <= interval[1] : undefined;
  return { ...run, truth, error: reported - truth, covered };
}

/** A run on an exact task by the strategy and the reducer alone, with no process, file or merge. */
export function simulate(strategy, task, { seed, calls }) {
  let highest = -Infinity;
  const landscape = {
    start: Array(task.size).fill(0),
    target: task.target,
    score(values) {
      const score = trueScore(task, values);
      highest = Math.max(highest, score);
      return score;
    },
    mutate(values, _, turn) {
      const [index, value] = nudge(values, drawsAt(seed, turn - 1));
      values[index] = value;
    },
  };
  const turns = turnsToTarget(landscape, strategy, seed, calls + 1);
  return { calls: turns <= calls ? turns : undefined, highest };
}
