// Scores compare only while the judge, and the tree that it is compared on, stay what they were.
// These are the checks of that: when a run is resumed, and when candidates keep failing.

import { UserError } from "../../../dsl/errors.ts";
import { isOperation } from "../../../dsl/plan/queries.ts";
import { warmUp } from "../../host/judge/calibrate.ts";
import { regimeEnvironment } from "../../host/judge/measure.ts";
import { isExact } from "../../host/judge/rule/mod.ts";
import { isCandidate } from "../../journal/loop_state.ts";
import { calibrateOnKept, noiseFrom, openSegment, recordCalibration } from "./baseline.ts";
import { benchCall, type Loop, loopDeadline, noiseRule, ownStep } from "./context.ts";
import { scoringTasks } from "./graphs.ts";
import { judgeDigest, packDigest } from "./identity.ts";
import { readKept } from "./iteration/remeasure.ts";
import { undecidedPlans } from "../../journal/state.ts";

/** After so many candidates in a row that fail, the kept tree is tried too. */
const SUSPECT_FAILURES = 3;

export function judgeHasChanged(loop: Loop): boolean {
  if (!loop.run.manifest.judge) return false;
  const { calibration } = loop.state.segments.at(-1)!;
  return calibration
    ? calibration.judge !== judgeDigest(loop)
    : loop.state.identity !== packDigest(loop);
}

/** The kept tree becomes the baseline, and candidates under way are measured again. */
export async function startNewSeries(loop: Loop, why: string): Promise<void> {
  const { run: { journal, note }, state, world } = loop;
  note(`${why}, so a new series starts: the kept tree is its baseline`);
  for (const { admitted: { iter, candidate }, rows } of undecidedPlans(journal.state)) {
    const all = [...rows.values()];
    const lastTurn = all.findLastIndex(({ task_kind }) =>
      /^(engine_propose|agent)$/.test(task_kind)
    );
    const tasks = all.slice(lastTurn + 1).map(({ task }) => task);
    if (tasks.length > 0) journal.append({ kind: "reopened", iter, candidate, tasks });
  }
  await world.restore();
  await openSegment(loop, state.rescope ?? state.segments.at(-1)!.regime);
}

/** Before a resumed run measures anything. */
export async function readyJudge(loop: Loop): Promise<void> {
  const { run: { manifest: { judge }, workspace }, state, rig, world, graphs } = loop;
  const { calibration, baseline, regime } = state.segments.at(-1)!;
  const best = state.best!;
  loop.judgeIsReady = true;
  if (!judge) return;
  if (!calibration) {
    await world.restore();
    await world.rebuild();
    const found = best.score === null ? undefined : await calibrateOnKept(loop, regime);
    const isKnown = state.noise?.exact !== undefined;
    return await recordCalibration(loop, found, isKnown ? undefined : noiseFrom(loop, found));
  }
  const call = benchCall(loop, ownStep(loop, "baseline"), loopDeadline(loop));
  if (rig.stage.place === "warm") {
    const env = regimeEnvironment(regime);
    await warmUp(rig, await workspace.treeOf(baseline.commit), { ...call, env, tests: true });
  }
  // No digest sees a changed variable or data file, but an exact judge shows it in one reading.
  const repeats = !judge.exact && isExact(noiseRule(loop), state.noise) &&
    state.noise!.best.length > 0;
  if (!repeats || !scoringTasks(graphs.iteration).every((task) => isOperation(task, "measure"))) {
    return;
  }
  const { score } = await readKept(loop, best, call);
  if (score !== best.score) {
    await startNewSeries(
      loop,
      `the kept tree scored ${best.score} and now scores ${score ?? "nothing"}`,
    );
  }
}

/** Ends the run if what keeps failing is not the candidates. */
export async function checkKeptTree(loop: Loop): Promise<void> {
  const { state: { rows, best, segments }, rig: { bench }, run: { workspace }, world } = loop;
  const recent = rows.slice(Math.max(loop.soundAt ?? 0, rows.length - SUSPECT_FAILURES));
  const failed = recent.filter((row) =>
    isCandidate(row) && row.score === null && row.output !== undefined
  );
  if (failed.length < SUSPECT_FAILURES || best!.score === null) return;
  const call = benchCall(loop, ownStep(loop, "baseline"), loopDeadline(loop));
  const reading = await readKept(loop, best!, call);
  const tested = reading.valid && !segments.at(-1)!.calibration!.flaky
    ? await bench.test(await workspace.treeOf(), call)
    : undefined;
  await world.restore();
  const fault = reading.valid ? tested?.fault : reading;
  loop.soundAt = rows.length;
  if (!fault) return;
  throw new UserError(
    `the kept tree fails too, so the last ${SUSPECT_FAILURES} candidates may not be to blame: ` +
      `${fault.note}. Mend that, then run again with --resume.`,
  );
}
