// Tries the judge as a run would at its baseline, then its holdout and its self-test.

import { UserError } from "../../../dsl/errors.ts";
import { inheritedBy } from "../../host/command_env.ts";
import type { Direction } from "../../../dsl/plan/types.ts";
import { describeExit, lastLine } from "../../base/process/mod.ts";
import {
  BLIND,
  calibrate,
  type Calibrated,
  type CalibrateOptions,
  FLAKY,
  InvalidBaseline,
  type Rig,
} from "../../host/judge/calibrate.ts";
import { type Call, DEFAULT_LIMIT_SECS } from "../../host/judge/measure.ts";
import { runWorldCommand, type WorldCommand } from "../../host/world_commands.ts";
import { gainOver } from "../../journal/keep_rule.ts";
import { calibrationLine } from "../../journal/loop_lines.ts";
import type { Scale } from "../../journal/metrics.ts";
import type { Findings } from "./report.ts";

type Context = Rig & Pick<Call, "signal"> & { direction: Direction; scale?: Scale };

export async function checkJudge(
  rig: Rig,
  found: Findings,
  options: CalibrateOptions,
): Promise<void> {
  const { selftest, holdout_cmd, test_cmd, direction } = rig.manifest.judge!;
  const baseline = await tryBaseline(rig, found, options);
  if (baseline) {
    const { readings: [{ score }], secs, calibration, scale } = baseline;
    if (test_cmd && !calibration.flaky) found.add("ok", "the tests pass on the untouched tree");
    found.add("ok", `the judge scores the untouched tree ${score}, in ${secs.toFixed(2)}s`);
    found.add("ok", calibrationLine(calibration, { scale }));
    if (calibration.blind) found.add("warning", BLIND);
    if (calibration.flaky) found.add("warning", FLAKY);
  }
  const context = {
    ...rig,
    signal: options.signal,
    direction: baseline?.direction ?? direction!,
    scale: baseline?.scale,
  };
  if (holdout_cmd) await checkHoldout(context, found);
  if (selftest) return await selfTest(context, found);
  if (test_cmd) return;
  found.add("warning", "nothing proves that the judge tells good from bad; add [judge.selftest]");
}

/** Gives nothing for a pack that expects its untouched tree to have no score. */
async function tryBaseline(
  rig: Rig,
  found: Findings,
  options: CalibrateOptions,
): Promise<Calibrated | undefined> {
  const { judge, preflight } = rig.manifest;
  try {
    return await calibrate(rig, options);
  } catch (error) {
    const expected = error instanceof InvalidBaseline && !error.reading.malformed &&
      (judge!.skip_baseline || preflight?.baseline);
    if (!expected) throw error;
    found.add("ok", `the untouched tree has no score: ${error.reading.note}`);
  }
}

async function checkHoldout(context: Context, found: Findings): Promise<void> {
  const { manifest: { judge }, workspace, bench, stage, signal } = context;
  stage.place = "workspace";
  const { reading } = await bench.read(await workspace.treeOf(), { holdout: true, signal });
  const { valid, malformed, score, note } = reading;
  if (valid) return found.add("ok", `the holdout scores the untouched tree ${score}`);
  const level = malformed || !judge!.skip_baseline ? "problem" : "warning";
  found.add(level, `the probe of holdout_cmd failed: ${note}`);
}

async function selfTest(context: Context, found: Findings): Promise<void> {
  const { workspace, direction } = context;
  await workspace.restore();
  const token = lastLine(await world(context, "snapshot_cmd"));
  if (context.manifest.world.snapshot_cmd && !token) {
    throw new UserError("self-test: snapshot_cmd printed no token");
  }
  const meanOf = async (key: "good_cmd" | "bad_cmd") => {
    try {
      return await control(context, key);
    } finally {
      await workspace.restore();
      await world({ ...context, signal: undefined }, "restore_cmd", { CRUCIBLE_TOKEN: token! });
    }
  };
  const [good, bad] = [await meanOf("good_cmd"), await meanOf("bad_cmd")];
  const scores = `good scores ${good} and bad ${bad}`;
  if (gainOver(direction, good, bad) > 0) found.add("ok", `self-test: ${scores}`);
  else found.add("problem", `self-test: ${scores}, but good must be strictly ${direction}`);
}

/** The mean score of the state that a control's command makes in the workspace. */
async function control(context: Context, key: "good_cmd" | "bad_cmd"): Promise<number> {
  const { manifest: { judge }, workspace, processes, bench, stage, scale, signal } = context;
  const { runs, [key]: command } = judge!.selftest!;
  const timeoutMs = DEFAULT_LIMIT_SECS * 1000;
  const exit = await processes.shell(command, {
    inherit: inheritedBy(context, "judge"),
    cwd: workspace.dir,
    timeoutMs,
    signal,
    subject: { step: key, tree: workspace.dir },
  });
  signal?.throwIfAborted();
  if (exit.code !== 0) throw new UserError(`self-test: ${key} failed: ${describeExit(exit)}`);
  await world(context, "apply_cmd");
  stage.place = "workspace";
  stage.workspaceMoved();
  const tree = await workspace.snapshot();
  let sum = 0;
  for (let run = 0; run < runs; run++) {
    const { valid, score, note } = (await bench.read(tree, { scale, signal })).reading;
    if (!valid) throw new UserError(`self-test: the reading after ${key} is invalid: ${note}`);
    sum += score!;
  }
  return Number((sum / runs).toPrecision(12));
}

async function world(
  context: Context,
  key: WorldCommand,
  env?: Record<string, string>,
): Promise<string> {
  const { workspace, signal } = context;
  const { stdout, failure } = await runWorldCommand(context, key, workspace.dir, { env, signal });
  if (failure) throw new UserError(`self-test: ${failure}`);
  return stdout;
}
