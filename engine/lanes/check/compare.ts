// Whether fresh readings bear out the gain that a run recorded.

import type { Segment } from "../../journal/loop_state.ts";
import type { JudgeSettings } from "../../pack/manifest/mod.ts";
import { beats, gainOf } from "../../journal/keep_rule.ts";
import type { Reading } from "../../host/judge/reading.ts";
import type { Side } from "../../journal/noise_types.ts";
import { figure } from "../../base/text/format.ts";

/** Where readings vary, this share of the recorded gain must come back. */
const ENOUGH = 0.5;

export interface Comparison {
  reproduced: boolean;
  reason: string;
  /** The fresh scores. Null where a reading was invalid. */
  measured: { baseline: number | null; best: number | null };
}

/** `read` measures the baseline as the side `best`, and the kept commit as `candidate`. */
export async function compare(
  judge: JudgeSettings,
  { baseline, keeps }: Segment,
  read: (side: Side) => Promise<Reading>,
): Promise<Comparison> {
  const best = keeps.at(-1)!;
  const [before, after] = [await read("best"), await read("candidate")];
  const measured = { baseline: before.score, best: after.score };
  const verdict = (reproduced: boolean, reason: string) => ({ reproduced, reason, measured });
  if (!after.valid) return verdict(false, `the kept commit's reading is invalid: ${after.note}`);
  if (!before.valid && baseline.score !== null) {
    return verdict(false, `the baseline's reading is invalid: ${before.note}`);
  }
  if (best.solved) {
    return verdict(after.solved, `the kept commit is ${after.solved ? "" : "no longer "}solved`);
  }
  if (!before.valid) return verdict(true, "the kept commit is valid, and the baseline is not");

  const recorded = gainOf(judge.direction, best.score!, baseline.score ?? before.score!);
  if (judge.noise) return await compareInBlocks(judge, recorded, after, read);
  if (!beats(judge, after, before)) {
    return verdict(false, "the kept commit is no better than the baseline");
  }
  const gain = gainOf(judge.direction, after.score!, before.score!);
  // A judge that repeats its baseline exactly, and then itself, has no noise to excuse a shortfall.
  const exact = gain < recorded && before.score === baseline.score &&
    (await read("candidate")).score === after.score;
  return gain < recorded * (exact ? 1 - 1e-9 : ENOUGH)
    ? verdict(false, shortfall(gain, recorded))
    : verdict(true, `the gain is ${figure(gain)}, and the run recorded ${figure(recorded)}`);
}

async function compareInBlocks(
  { noise, direction }: JudgeSettings,
  recorded: number,
  first: Reading,
  read: (side: Side) => Promise<Reading>,
): Promise<Comparison> {
  const { nextStep, withBaseline } = await import("../../host/judge/rule/mod.ts");
  const [rule, state] = [
    { ...noise!, exact: false, direction, remaining: 1 },
    withBaseline(undefined, []),
  ];
  const scores = [first.score];
  let step = nextStep(rule, state, scores);
  while (step.kind === "measure") {
    scores.push((await read(step.side)).score);
    step = nextStep(rule, state, scores);
  }
  const { estimate, effect, interval, note } = step;
  const baseline = estimate === null ? null : estimate - gainOf(direction, effect!, 0);
  const measured = { baseline, best: estimate };
  if (step.kind !== "keep") return { reproduced: false, reason: note, measured };
  const reproduced = interval![1] >= recorded * ENOUGH;
  return { reproduced, reason: reproduced ? note : shortfall(effect!, recorded), measured };
}

function shortfall(gain: number, recorded: number): string {
  return `the gain is only ${figure(gain)}, and the run recorded ${figure(recorded)}`;
}
