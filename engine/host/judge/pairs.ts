// Fresh, interleaved readings of two trees, taken as the rule asks for them. Several questions can
// be put to the same readings: one about the score, and one for each guarded metric.

import { own } from "../../../dsl/json.ts";
import type { Direction } from "../../../dsl/plan/types.ts";
import type { LoopState, Segment } from "../../journal/loop_state.ts";
import { convert, type Metrics } from "../../journal/metrics.ts";
import type { Comparison, NoiseRule, Side } from "../../journal/noise_types.ts";
import type { JudgeSettings } from "../../pack/manifest/mod.ts";
import type { Reading } from "./reading.ts";
import { compareStep, DEFAULT_NOISE, isExact } from "./rule/mod.ts";
import { median } from "./rule/statistics.ts";

export type Question = Parameters<typeof compareStep>[0];
export type Sample = Pick<Reading, "score" | "metrics">;

/** Whether a judge is exact is left to the rule, unless the manifest says. */
export function ruleFor({ exact, noise }: JudgeSettings, direction: Direction): NoiseRule {
  return { ...DEFAULT_NOISE, ...noise, direction, exact: exact || (noise ? false : undefined) };
}

/** For measuring a series of a run again. Any gain counts, and noise that the run met stays known. */
export function ruleAfter(judge: JudgeSettings, loop: LoopState, { baseline }: Segment): NoiseRule {
  const rule = ruleFor(judge, baseline.direction ?? loop.start!.direction!);
  const isNoisy = loop.noise && !isExact(rule, loop.noise);
  return { ...rule, min_effect: undefined, ...isNoisy && { exact: false } };
}

export class Pairs<T extends Sample = Reading> {
  readonly taken: Record<Side, T[]> = { best: [], candidate: [] };

  constructor(private readonly read: (side: Side) => Promise<T>) {}

  /** A side's reading number `index`, from 0. */
  async at(side: Side, index: number): Promise<T> {
    const taken = this.taken[side];
    while (taken.length <= index) taken.push(await this.read(side));
    return taken[index];
  }

  async compare(question: Question, pick = (sample: T) => sample.score): Promise<Comparison> {
    const values: (number | null)[] = [];
    const used = { best: 0, candidate: 0 };
    while (true) {
      const step = compareStep(question, values);
      if (step.kind === "done") return step;
      values.push(pick(await this.at(step.side, used[step.side]++)));
    }
  }
}

/** Reads one metric of a sample in this unit. Null if it has none that converts. */
export function metricReader(name: string, unit: string): (sample: Sample) => number | null {
  return ({ metrics }) => {
    const metric = own(metrics, name);
    return (metric && convert(metric.value, metric.unit, unit)) ?? null;
  };
}

/** Each metric's median over some readings of one tree. */
export function typicalMetrics(samples: Sample[]): Metrics | undefined {
  const all = samples.flatMap(({ metrics }) => metrics ? [metrics] : []);
  if (all.length === 0) return;
  return Object.fromEntries(
    Object.entries(all[0]).map(([name, metric]) => {
      const values = all.flatMap((metrics) => metrics[name]?.value ?? []);
      return [name, { ...metric, value: median(values) }];
    }),
  );
}
