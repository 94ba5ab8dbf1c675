// Probes the judge: does it answer, does it answer the same twice, and can it tell good from bad?

import { UserError } from "../../../dsl/errors.ts";
import { describeExit, lastLine } from "../../base/process/mod.ts";
import { gainOf } from "../../journal/keep_rule.ts";
import { DEFAULT_LIMIT_SECS, measure, type Measured } from "../../host/judge/measure.ts";
import {
  BASELINE_IS_NOT_APPLIED,
  runWorldCommand,
  type WorldCommand,
} from "../../host/world_commands.ts";
import type { Bench } from "./bench.ts";
import type { Findings } from "./report.ts";

const SPREAD_READINGS = 8;
const MIN_SPREAD_READINGS = 3;
/** The most time spent on repeating the probe. */
const SPREAD_SECS = 20;

export async function checkJudge(bench: Bench, found: Findings): Promise<void> {
  const { selftest, skip_baseline, holdout_cmd } = bench.manifest.judge!;
  const first = await read(bench);
  const { valid, malformed, note, score } = first.reading;
  const hint = bench.manifest.world.apply_cmd ? `. Note that ${BASELINE_IS_NOT_APPLIED}` : "";
  if (valid) {
    found.add("ok", `the judge scores the untouched tree ${score}, in ${first.secs.toFixed(2)}s`);
    await checkSpread(bench, first, found);
  } else if (malformed) {
    return found.add("problem", `the probe of measure_cmd failed: ${note}${hint}`);
  } else if (!skip_baseline && !bench.manifest.preflight?.baseline) {
    found.add(
      "warning",
      `the judge calls the untouched tree invalid (${note}), so a run would end at its baseline; ` +
        `if that is as it should be, set [judge].skip_baseline${hint}`,
    );
  }
  if (holdout_cmd) await checkHoldout(bench, found);
  if (selftest) return await selfTest(bench, found);
  found.add("warning", "nothing proves that the judge tells good from bad; add [judge.selftest]");
}

function read({ manifest, workspace, processes, signal }: Bench): Promise<Measured> {
  return measure(manifest.judge!, workspace, { processes, signal, packDir: manifest.packDir });
}

async function checkSpread(bench: Bench, first: Measured, found: Findings): Promise<void> {
  const count = Math.min(SPREAD_READINGS, Math.floor(SPREAD_SECS / first.secs) + 1);
  if (count < MIN_SPREAD_READINGS) {
    return found.add("ok", "the judge is slow, so it was not repeated to measure its noise");
  }
  const scores = [first.reading.score!];
  while (scores.length < count) {
    const { reading } = await read(bench);
    if (!reading.valid) {
      return found.add("warning", `the same tree measured again was invalid: ${reading.note}`);
    }
    scores.push(reading.score!);
  }
  const { describeSpread, spreadOf, suggestNoise } = await import("../../host/judge/rule/mod.ts");
  const spread = spreadOf(scores);
  found.add("ok", describeSpread(spread));
  const advice = !bench.manifest.judge!.noise && suggestNoise(spread);
  if (advice) found.add("warning", advice);
}

async function checkHoldout(bench: Bench, found: Findings): Promise<void> {
  const { manifest: { judge, packDir }, workspace, processes, signal } = bench;
  const env = { CRUCIBLE_WORKSPACE: workspace.dir };
  const options = { processes, command: judge!.holdout_cmd, cwd: packDir, env, signal };
  const { valid, malformed, score, note } = (await measure(judge!, workspace, options)).reading;
  if (valid) found.add("ok", `the holdout scores the untouched tree ${score}`);
  else found.add(malformed ? "problem" : "warning", `the probe of holdout_cmd failed: ${note}`);
}

async function selfTest(bench: Bench, found: Findings): Promise<void> {
  const { workspace, manifest: { judge } } = bench;
  await workspace.restore();
  const token = lastLine(await world(bench, "snapshot_cmd"));
  if (bench.manifest.world.snapshot_cmd && !token) {
    throw new UserError("self-test: snapshot_cmd printed no token");
  }
  const meanOf = async (key: "good_cmd" | "bad_cmd") => {
    try {
      return await control(bench, key);
    } finally {
      await workspace.restore();
      await world({ ...bench, signal: undefined }, "restore_cmd", { CRUCIBLE_TOKEN: token! });
    }
  };
  const [good, bad] = [await meanOf("good_cmd"), await meanOf("bad_cmd")];
  const scores = `good scores ${good} and bad ${bad}`;
  if (gainOf(judge!.direction, good, bad) > 0) found.add("ok", `self-test: ${scores}`);
  else found.add("problem", `self-test: ${scores}, but good must be strictly ${judge!.direction}`);
}

/** The mean score of the state that a control's command makes. */
async function control(bench: Bench, key: "good_cmd" | "bad_cmd"): Promise<number> {
  const { manifest: { judge }, workspace, processes, signal } = bench;
  const { runs, [key]: command } = judge!.selftest!;
  const timeoutMs = DEFAULT_LIMIT_SECS * 1000;
  const exit = await processes.shell(command, { cwd: workspace.dir, timeoutMs, signal });
  signal?.throwIfAborted();
  if (exit.code !== 0) throw new UserError(`self-test: ${key} failed: ${describeExit(exit)}`);
  await world(bench, "apply_cmd");
  let sum = 0;
  for (let run = 0; run < runs; run++) {
    const { valid, score, note } = (await read(bench)).reading;
    if (!valid) throw new UserError(`self-test: the reading after ${key} is invalid: ${note}`);
    sum += score!;
  }
  return Number((sum / runs).toPrecision(12));
}

async function world(
  bench: Bench,
  key: WorldCommand,
  env?: Record<string, string>,
): Promise<string> {
  const { workspace, signal } = bench;
  const { stdout, failure } = await runWorldCommand(bench, key, workspace.dir, { env, signal });
  if (failure) throw new UserError(`self-test: ${failure}`);
  return stdout;
}
