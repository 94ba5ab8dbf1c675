// How each figure of a judge differs between two trees. All of them are put to the rule over the same
// pairs of readings, and they share its `alpha`, so the error rate holds for the table as a whole.

import type { Direction } from "../../../dsl/plan/types.ts";
import type { Metrics, Scale } from "../../journal/metrics.ts";
import { OutOfTime } from "./measure.ts";
import { metricReader, Pairs, type Question, type Sample } from "./pairs.ts";
import { type Comparison, estimateLevel, type Side } from "./rule/mod.ts";

/** Without a tolerance, readings stop once they show a difference, or that it is below this. */
const CLOSE = 0.05;
const SIDES: Side[] = ["best", "candidate"];

/** One number that each reading has. */
export interface Figure {
  name: string;
  unit: string;
  better?: Direction;
  of(sample: Sample): number | null;
}

export interface Level {
  value: number;
  /** Its 95% interval, unless every reading was the same. */
  interval?: [number, number];
}

export interface Change extends Omit<Figure, "of"> {
  verdict: "better" | "worse" | "same" | "undecided";
  /** For `same`: the share of `before` that the difference is shown to be within. */
  within?: number;
  before: Level | null;
  after: Level | null;
  /** From `before` to `after`, as a share of `before`. Null if that is zero or missing. */
  change: number | null;
  /** The change's 95% interval, unless the figure is exact. */
  interval?: [number, number];
  pairs: number;
  /** Why it is undecided, where noise is not the reason. */
  note?: string;
}

export interface ChangeQuestion extends Omit<Question, "direction" | "margin" | "min_effect"> {
  /** A difference counts only if it is shown to be above this share. */
  tolerance?: number;
}

/** The score. `objective` names it where the scale does not. */
export function scoreFigure(objective: string, better: Direction, scale?: Scale): Figure {
  const { scored = [], unit = "" } = scale ?? {};
  const name = scored.length > 1 ? "geometric mean" : scored[0] ?? objective;
  return { name, unit, better, of: ({ score }) => score };
}

export function metricFigures(metrics: Metrics = {}): Figure[] {
  return Object.entries(metrics).map(([name, { unit, better }]) => ({
    name,
    unit,
    better,
    of: metricReader(name, unit),
  }));
}

/** Takes the readings that the figures need. If time runs out, those already taken have to do. */
export async function changesIn(
  pairs: Pairs<Sample>,
  figures: Figure[],
  question: ChangeQuestion,
): Promise<Change[]> {
  const each = { ...question, alpha: question.alpha / figures.length };
  const changes: Change[] = [];
  for (const figure of figures) changes.push(await changeIn(pairs, figure, each));
  return changes;
}

/** The same readings, and no more. */
export function takenOnly({ taken }: Pairs<Sample>): Pairs<Sample> {
  const pairs = new Pairs<Sample>(() => Promise.reject(new OutOfTime()));
  Object.assign(pairs.taken, taken);
  return pairs;
}

async function changeIn(
  pairs: Pairs<Sample>,
  figure: Figure,
  question: ChangeQuestion,
): Promise<Change> {
  const count = () => Math.min(pairs.taken.best.length, pairs.taken.candidate.length);
  const ask = (question: ChangeQuestion) =>
    decide(pairs, figure, question).catch((error) => {
      if (!(error instanceof OutOfTime)) throw error;
    });
  const found = await ask(question) ?? await ask({ ...question, max_pairs: count(), minPairs: 0 });
  const { name, unit, better } = figure;
  if (found?.verdict === "invalid" || !found) {
    const [before, after] = SIDES.map((side) => {
      const values = pairs.taken[side].flatMap((sample) => figure.of(sample) ?? []);
      return values.length > 0 ? { value: estimateLevel(values).value } : null;
    });
    const lacking = !before ? "the first side" : !after ? "the second side" : "some readings";
    const note = found ? `missing from ${lacking}` : "too few readings";
    const levels = { before, after, change: relativeChange(before, after), pairs: count() };
    return { name, unit, better, verdict: "undecided", ...levels, note };
  }
  const change = { name, unit, better, ...found, verdict: found.verdict };
  if (better || found.verdict === "same" || found.verdict === "undecided") return change;
  return {
    ...change,
    verdict: "undecided",
    note: "it changed, and no unit says which way is better",
  };
}

function relativeChange(before: Level | null, after: Level | null): number | null {
  return before?.value && after ? (after.value - before.value) / Math.abs(before.value) : null;
}

type Decided = Omit<Change, keyof Figure | "verdict"> & { verdict: Comparison["finding"] };

/** The numbers that the rule is given for a figure, and the way back from them. */
interface Axis {
  pick: Figure["of"];
  valueAt(point: number): number;
  distanceFor(share: number): number;
  shareAt(distance: number): number;
}

/** Noise grows with a timing, so positive figures are compared by their logarithms. */
async function decide(
  pairs: Pairs<Sample>,
  { of, better = "lower" }: Figure,
  question: ChangeQuestion,
): Promise<Decided> {
  const found = await decideOn(pairs, better, question, {
    pick: (sample) => of(sample)! > 0 ? Math.log(of(sample)!) : null,
    valueAt: (point) => Number(Math.exp(point).toPrecision(13)),
    distanceFor: Math.log1p,
    shareAt: Math.expm1,
  });
  if (found.verdict !== "invalid") return found;
  const size = Math.abs(of(await pairs.at("best", 0)) ?? 0);
  return await decideOn(pairs, better, question, {
    pick: of,
    valueAt: (point) => point,
    distanceFor: (share) => share * size,
    shareAt: (distance) => distance / size,
  });
}

async function decideOn(
  pairs: Pairs<Sample>,
  direction: Direction,
  { tolerance, ...question }: ChangeQuestion,
  { pick, valueAt, distanceFor, shareAt }: Axis,
): Promise<Decided> {
  const sign = direction === "higher" ? 1 : -1;
  const ask = (more: Partial<Question>) =>
    pairs.compare({ ...question, direction, min_effect: undefined, ...more }, pick);
  const found = tolerance === undefined
    ? await ask({ min_effect: distanceFor(CLOSE) })
    : await beyond((way) => ask({ margin: sign * distanceFor(sign * way * tolerance) }));
  const [before, after] = SIDES.map((side): Level | null => {
    const point = found[side];
    if (point === null) return null;
    const { reach } = estimateLevel(pairs.taken[side].slice(0, found.pairs).map(pick) as number[]);
    const interval: Level["interval"] = [valueAt(point - reach), valueAt(point + reach)];
    return { value: valueAt(point), ...reach > 0 && { interval } };
  });
  const ends = (found.interval ?? [0, 0]).map((gain) => shareAt(sign * gain));
  const isNoisy = !found.exact && found.interval?.[0] !== found.interval?.[1];
  return {
    verdict: found.finding,
    ...found.finding === "same" && { within: tolerance ?? (isNoisy ? CLOSE : 0) },
    before,
    after,
    change: relativeChange(before, after),
    ...isNoisy && ends.every(Number.isFinite) &&
      { interval: [Math.min(...ends), Math.max(...ends)] },
    pairs: found.pairs,
  };
}

/** `against` compares with the tolerance on the worse side (-1) or the better one (1). */
async function beyond(against: (way: number) => Promise<Comparison>): Promise<Comparison> {
  const low = await against(-1);
  if (low.finding === "worse" || low.finding === "invalid") return low;
  const high = await against(1);
  if (high.finding === "better" || high.finding === "invalid") return high;
  const isShown = low.finding !== "undecided" && high.finding !== "undecided";
  return { ...low.pairs > high.pairs ? low : high, finding: isShown ? "same" : "undecided" };
}
