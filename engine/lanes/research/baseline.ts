// Opens a segment: the reading that candidates have to beat.

import { UserError } from "../../../dsl/errors.ts";
import { clip, shellQuote } from "../../base/text/format.ts";
import { objectiveIn } from "../../journal/archive.ts";
import type { Metrics } from "../../journal/metrics.ts";
import { shortDigest } from "../../base/text/digest.ts";
import { BLIND, calibrate, type Calibrated, FLAKY } from "../../host/judge/calibrate.ts";
import { DEFAULT_LIMIT_SECS, FIRST_REGIME, regimeEnvironment } from "../../host/judge/measure.ts";
import { typicalMetrics } from "../../host/judge/pairs.ts";
import { lastObject, type Reading, reportedTotal, toReading } from "../../host/judge/reading.ts";
import { bestEstimate, type NoiseState, withBaseline } from "../../host/judge/rule/mod.ts";
import type { Calibration } from "../../journal/loop_events.ts";
import { enterPhase, type Loop, loopDeadline, newRow, outputTo, ownStep } from "./context.ts";
import { judgeDigest } from "./identity.ts";
import { formatDetail } from "./iteration/candidate.ts";
import { estimated } from "./iteration/trial.ts";
import { fieldOf, type Json } from "../../../dsl/json.ts";
import { describeExit } from "../../base/process/mod.ts";

/** Measures the kept tree under `regime`. */
export async function openSegment(loop: Loop, regime = FIRST_REGIME): Promise<void> {
  const { run: { journal, manifest: { judge }, workspace }, state, world } = loop;
  const isFirst = state.segments.length === 0;
  // The workspace has had candidates, in this run or an earlier one.
  if (judge && loop.results.isIn(workspace.dir)) {
    await world.rebuild({
      ...outputTo(loop, ownStep(loop, "baseline")),
      deadline: loopDeadline(loop),
    });
  }
  let reading = isFirst ? await runPreflight(loop) : undefined;
  enterPhase(loop, "baseline");
  const kept = await world.snapshot(workspace.head());

  // A judge that has scored a keep can score it again, whatever it makes of the untouched tree.
  const skips = judge?.skip_baseline && (state.best?.score ?? null) === null;
  const found = judge && !reading && !skips ? await calibrateOnKept(loop, regime) : undefined;
  const noise = judge && noiseFrom(loop, found);
  if (found) {
    const { readings } = found;
    reading = {
      ...estimated(readings[0], bestEstimate(noise!), judge!.objective),
      solved: readings.every(({ solved }) => solved),
      metrics: typicalMetrics(readings),
    };
  }
  checkObjectives(state.settings!.objectives, reading?.metrics);
  const row = newRow({
    iter: state.iterations,
    decision: reading ? "baseline" : "baseline-skipped",
    note: reading?.note ?? (judge ? "not measured" : "no judge"),
    ...reading && baselineScores(reading),
    secs: found?.secs,
    regime,
    tree: await workspace.treeOf(),
    direction: found?.direction ?? judge?.direction,
    scale: found?.scale,
    ...kept,
  });
  journal.append({ kind: "row", solved: reading?.solved ?? false, row, noise });
  if (judge) await recordCalibration(loop, found);
  loop.results.write(workspace.dir);
}

/** Checks the untouched tree before any turn is paid for. Gives its `baseline` command's reading. */
async function runPreflight(loop: Loop): Promise<Reading | undefined> {
  const { manifest: { preflight, measure, judge }, processes, workspace } = loop.run;
  if (!preflight) return;
  enterPhase(loop, "preflight");
  const modes = ["build", "mutable_kwargs", "mode"].reduce(fieldOf, measure as Json | undefined);
  let digest: Json | undefined;
  let output: Json | undefined;

  const runOnce = async (template: string, mode?: Json) => {
    if (template.includes("{digest}") && digest === undefined) {
      throw new UserError(`[preflight] uses {digest} before any command printed one: ${template}`);
    }
    const command = template.replace(
      /\{(mode|digest)\}/g,
      (_, name) => shellQuote(String(name === "mode" ? mode : digest)),
    );
    await workspace.restoreFrozen();
    const left = (loopDeadline(loop) ?? Infinity) - Date.now();
    const exit = await processes.shell(command, {
      ...outputTo(loop, ownStep(loop, "preflight")),
      cwd: workspace.dir,
      subject: { step: "preflight", tree: workspace.dir },
      timeoutMs: Math.max(1, Math.min(left, DEFAULT_LIMIT_SECS * 1000)),
      signal: loop.signal,
    });
    loop.signal.throwIfAborted();
    if (exit.code !== 0) throw new UserError(`preflight failed: ${command}: ${describeExit(exit)}`);
    const found = lastObject(exit.stdout);
    output = "value" in found ? found.value : undefined;
    digest = fieldOf(output, "digest") ?? digest;
  };
  for (const template of preflight.commands.concat(preflight.baseline || [])) {
    if (!template.includes("{mode}")) await runOnce(template);
    else for (const mode of modes as Json[]) await runOnce(template, mode);
  }
  if (!preflight.baseline) return;
  const reading = toReading(output, judge!.objective, { validByDefault: true });
  if (!reading.valid) throw new UserError(`[preflight].baseline gave no score: ${reading.note}`);
  return reading;
}

export function calibrateOnKept(loop: Loop, regime: string): Promise<Calibrated> {
  return calibrate(loop.rig, {
    ...outputTo(loop, ownStep(loop, "baseline")),
    tie: loop.graphs.tie,
    env: regimeEnvironment(regime),
    deadline: loopDeadline(loop),
    signal: loop.signal,
  });
}

/** Without `found`, the kept tree could not be measured, and nothing is known of the judge. */
export async function recordCalibration(
  loop: Loop,
  found?: Calibrated,
  noise?: NoiseState,
): Promise<void> {
  const { run: { journal, workspace, note }, graphs: { tie }, rig: { stage } } = loop;
  // What the judge and the preflight left lying about is no part of the next candidate.
  await workspace.restore();
  stage.workspaceMoved();
  const calibration: Calibration = {
    ...found?.calibration ?? { place: tie ? "workspace" : "cold", unguarded: tie, varying: [] },
    judge: judgeDigest(loop),
  };
  stage.place = calibration.place;
  journal.append({ kind: "calibrated", calibration, noise });
  if (calibration.blind) note(BLIND);
  if (calibration.flaky) note(FLAKY);
  loop.judgeIsReady = true;
}

export function noiseFrom({ state }: Loop, found?: Calibrated): NoiseState {
  return withBaseline(state.noise, found?.readings.map(({ score }) => score!) ?? []);
}

export function announceSegment({ run: { journal }, state }: Loop): void {
  const { fingerprint, regime, baseline } = state.segments.at(-1)!;
  if (fingerprint !== undefined) return;
  journal.append({
    kind: "segment",
    fingerprint: shortDigest(JSON.stringify([state.identity, regime])).slice(0, 16),
    baseline_score: baseline.score,
    regime,
  });
}

function baselineScores(reading: Reading) {
  const { score, tiebreak, metrics, detail, output } = reading;
  return {
    score,
    tiebreak,
    metrics,
    output,
    total: reportedTotal(reading),
    detail: formatDetail(detail),
  };
}

function checkObjectives(objectives: string[] = [], metrics: Metrics = {}): void {
  for (const text of objectives) {
    const { label, names, direction } = objectiveIn(metrics, text);
    if (names.length === 0) {
      const known = clip(Object.keys(metrics).join(", "), 1000) || "none";
      throw new UserError(`the objective ${label} names no metric; the judge reports ${known}`);
    }
    if (!direction) {
      throw new UserError(
        `nothing says which way ${label} is better; write min:${label} or max:${label}`,
      );
    }
  }
}
