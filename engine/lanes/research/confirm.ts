// The run's last word on its own result: the baseline against the best, by readings that had no
// part in any keep, first with the judge and then with the holdout.

import { Clones } from "../../host/judge/clones.ts";
import { Pairs, ruleFor, typicalMetrics } from "../../host/judge/pairs.ts";
import { isExact } from "../../host/judge/rule/mod.ts";
import { holdoutDoubt, loopStanding } from "../../journal/standing.ts";
import { benchCall, enterPhase, type Loop, noiseRule, ownStep } from "./context.ts";
import { readKept } from "./iteration/remeasure.ts";

/** Enough for an interval that means something. */
const HEADLINE_PAIRS = 6;

/** Returns why the gain is in doubt, if it is. Each part is skipped if the journal has it. */
export async function confirmResult(loop: Loop): Promise<string | undefined> {
  const segment = loop.state.segments.at(-1)!;
  if (!loop.run.manifest.judge || segment.keeps.length === 0) return;
  await compareWithBaseline(loop);
  await compareOnHoldout(loop);
  const { confirmation } = segment;
  if (confirmation?.commit === loop.state.head && !loopStanding(loop.state)!.improved) {
    return `fresh readings do not show the gain: ${confirmation!.comparison.note}`;
  }
  return holdoutDoubt(loop.state, segment);
}

async function compareWithBaseline(loop: Loop): Promise<void> {
  const { state, run: { journal }, world } = loop;
  const { baseline, confirmation } = state.segments.at(-1)!;
  const best = state.best!;
  const rule = noiseRule(loop);
  const comparable = baseline.secs !== undefined && !best.solved;
  if (!comparable || confirmation?.commit === best.commit || isExact(rule, state.noise)) return;

  enterPhase(loop, "confirm");
  const call = benchCall(loop, ownStep(loop, "confirm"));
  const pairs = new Pairs((side) =>
    side === "best" ? readKept(loop, baseline, call, best) : readKept(loop, best, call, baseline)
  );
  const question = { ...rule, exact: false, min_effect: undefined, minPairs: HEADLINE_PAIRS };
  const comparison = await pairs.compare(question);
  await world.restore();
  await world.rebuild();
  const metrics = {
    best: typicalMetrics(pairs.taken.best),
    candidate: typicalMetrics(pairs.taken.candidate),
  };
  journal.append({ kind: "confirmed", commit: best.commit!, comparison, metrics });
}

// The holdout runs from the pack on private clones, and only its scores are recorded, so nothing of
// it reaches the workspace, a prompt or a log.

/** One reading of the baseline, so that a holdout that cannot run is known before the night is spent. */
export async function tryHoldout(loop: Loop): Promise<void> {
  const { run, state, signal } = loop;
  const segment = state.segments.at(-1)!;
  const { holdout, keeps, baseline: { commit } } = segment;
  if (!run.manifest.judge?.holdout_cmd || keeps.length > 0 || holdout.baseline) return;
  enterPhase(loop, "holdout");
  await using clones = new Clones(run, segment);
  const { valid, score, note } = await clones.pairs({ holdout: true, signal }).at("best", 0);
  const reading = { commit: commit!, score, note: valid ? undefined : note };
  run.journal.append({ kind: "holdout", of: "baseline", ...reading });
}

async function compareOnHoldout(loop: Loop): Promise<void> {
  const { run, run: { manifest: { judge } }, state, signal } = loop;
  const segment = state.segments.at(-1)!;
  const commit = state.head!;
  if (!judge!.holdout_cmd || segment.holdout.best?.commit === commit) return;

  enterPhase(loop, "holdout");
  await using clones = new Clones(run, segment);
  const pairs = clones.pairs({ holdout: true, signal });
  const [before, after] = [await pairs.at("best", 0), await pairs.at("candidate", 0)];
  // The holdout is another program: it has its own units, and is noisy or not in its own right.
  const rule = ruleFor(judge!, state.start!.direction!);
  const question = { ...rule, exact: judge!.exact || undefined, min_effect: undefined };
  const comparison = before.valid && after.valid ? await pairs.compare(question) : undefined;
  const { best, candidate } = pairs.taken;
  const note = [...candidate, ...best].find(({ valid }) => !valid)?.note;
  if (!before.valid) {
    const reading = { commit: segment.baseline.commit!, score: null, note: before.note };
    if (!segment.holdout.baseline?.note) {
      run.journal.append({ kind: "holdout", of: "baseline", ...reading });
    }
  }
  const score = comparison ? comparison.candidate : after.score;
  run.journal.append({
    kind: "holdout",
    of: "best",
    commit,
    score,
    note: before.valid || !after.valid ? note : undefined,
    comparison,
  });
}
