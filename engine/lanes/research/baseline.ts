// Opens a segment: the reading that candidates have to beat.

import { UserError } from "../../../dsl/errors.ts";
import { digestOf } from "../../base/text/digest.ts";
import { deadlineOf, type Ending, enterPhase, type Loop, OUT_OF_TIME } from "./context.ts";
import { outputTo, ownStep, rowOf } from "./context.ts";
import { detailOf } from "./iteration/candidate.ts";
import {
  FIRST_REGIME,
  measure,
  type Measured,
  regimeEnvironment,
} from "../../host/judge/measure.ts";
import { type Reading, totalOf } from "../../host/judge/reading.ts";
import { runPreflight } from "./preflight.ts";
import { BASELINE_IS_NOT_APPLIED } from "../../host/world_commands.ts";

/** Measures the kept tree under `regime`. Returns an ending if time runs out. */
export async function openSegment(loop: Loop, regime = FIRST_REGIME): Promise<Ending | undefined> {
  const { run: { journal, manifest: { judge }, workspace }, state, world } = loop;
  const isFirst = state.segments.length === 0;
  // The workspace has had candidates, in this run or an earlier one.
  if (judge && loop.results.isIn(workspace.dir)) {
    await world.rebuild({
      ...outputTo(loop, ownStep(loop, "baseline")),
      deadline: deadlineOf(loop),
    });
  }
  let reading = isFirst ? await runPreflight(loop) : undefined;
  enterPhase(loop, "baseline");
  const kept = await world.snapshot(workspace.head());

  const measures = judge && !reading && !judge.skip_baseline;
  const taken = measures ? await readBaseline(loop, regime) : [];
  if (!taken) return OUT_OF_TIME;
  reading ??= taken[0]?.reading;
  let noise;
  if (judge?.noise) {
    const { bestEstimate, withBaseline } = await import("../../host/judge/rule/mod.ts");
    const { estimated } = await import("./iteration/trial.ts");
    noise = withBaseline(state.noise, taken.map(({ reading }) => reading.score!));
    if (measures) reading = estimated(reading!, bestEstimate(noise), judge.objective);
  }
  // What the judge and the preflight left lying about is no part of the first candidate.
  if (judge) await workspace.restore();
  const row = rowOf({
    iter: state.iterations,
    decision: reading ? "baseline" : "baseline-skipped",
    note: reading?.note ?? (judge ? "not measured" : "no judge"),
    ...reading && scoresOf(reading),
    secs: measures ? Math.max(...taken.map(({ secs }) => secs)) : undefined,
    regime,
    ...kept,
  });
  journal.append({ kind: "row", solved: false, row, noise });
  loop.results.write(workspace.dir);
}

export function announceSegment({ run: { journal }, state }: Loop): void {
  const { fingerprint, regime, baseline } = state.segments.at(-1)!;
  if (fingerprint !== undefined) return;
  journal.append({
    kind: "segment",
    fingerprint: digestOf(JSON.stringify([state.identity, regime])).slice(0, 16),
    baseline_score: baseline.score,
    regime,
  });
}

async function readBaseline(loop: Loop, regime: string): Promise<Measured[] | undefined> {
  const { manifest: { judge, world, packDir }, workspace, processes } = loop.run;
  const count = judge!.noise ? (await import("../../host/judge/rule/mod.ts")).BASELINE_READINGS : 1;
  const taken: Measured[] = [];
  while (taken.length < count) {
    const measured = await measure(judge!, workspace, {
      ...outputTo(loop, ownStep(loop, "baseline")),
      processes,
      packDir,
      env: regimeEnvironment(regime),
      deadline: deadlineOf(loop),
      signal: loop.signal,
    });
    if (measured.outOfTime) return;
    if (!measured.reading.valid) {
      throw new UserError(
        `the baseline's reading is invalid: ${measured.reading.note}. Mend the judge (\`crucible ` +
          "check\` probes it), or set [judge].skip_baseline if the untouched tree has no score." +
          (world.apply_cmd ? ` Note that ${BASELINE_IS_NOT_APPLIED}.` : ""),
      );
    }
    taken.push(measured);
  }
  return taken;
}

function scoresOf(reading: Reading) {
  const { score, tiebreak, detail } = reading;
  return { score, tiebreak, total: totalOf(reading), detail: detailOf(detail) };
}
