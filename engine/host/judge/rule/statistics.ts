import jStat from "jstat";

export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

/** Taken about the first value, so that equal values give exactly that value. */
export function mean(values: number[]): number {
  return values[0] + sum(values.map((value) => value - values[0])) / values.length;
}

/** The sum of squared distances from the mean. */
export function scatter(values: number[]): number {
  const centre = mean(values);
  return sum(values.map((value) => (value - centre) ** 2));
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** Each value's distance from the median. */
export function deviations(values: number[]): number[] {
  const centre = median(values);
  return values.map((value) => Math.abs(value - centre));
}

/** A value this many median deviations out is a spike: about seven standard deviations. */
export const SPIKE_DEVIATIONS = 10;

/**
 * Leaves out the items whose value is further than `reach` from the median. When over a quarter
 * are, they are not spikes but the shape of the noise, and all stay.
 */
export function withinReach<T>(items: T[], values: number[], reach: number): T[] {
  const distances = deviations(values);
  const near = items.filter((_, i) => distances[i] <= reach);
  const mostSpikes = Math.max(Math.floor(items.length / 4), 1);
  return items.length > 2 && items.length - near.length <= mostSpikes ? near : items;
}

/** Readings of one tree without their spikes. Fewer than four cannot show which those are. */
export function withoutSpikes(values: number[]): number[] {
  if (values.length < 4) return values;
  return withinReach(values, values, SPIKE_DEVIATIONS * median(deviations(values)));
}

export function allEqual(values: number[]): boolean {
  return values.every((value) => value === values[0]);
}

/** Whether `value` is below `bound`, forgiving rounding: 0.3 - 0.2 does not fall short of 0.1. */
export function fallsShort(value: number, bound: number): boolean {
  return value < bound - Math.abs(bound) * 1e-9;
}

/** The least-squares line through three or more points. */
export function fitLine(xs: number[], ys: number[]) {
  const [xMean, yMean, xScatter] = [mean(xs), mean(ys), scatter(xs)];
  const slope = sum(xs.map((x, i) => (x - xMean) * (ys[i] - yMean))) / xScatter;
  const at = (x: number): number => yMean + slope * (x - xMean);
  const sd = Math.sqrt(sum(xs.map((x, i) => (ys[i] - at(x)) ** 2)) / (xs.length - 2));
  return {
    slope,
    at,
    /** How many standard errors the slope is from zero. */
    strength: slope === 0 ? 0 : Math.abs(slope) * Math.sqrt(xScatter) / sd,
    /** The variance of the line at `x`, in units of one point's. */
    leverageAt: (x: number): number => 1 / xs.length + (x - xMean) ** 2 / xScatter,
  };
}

/** The chance that Student's t exceeds `t`. */
export function tTail(t: number, df: number): number {
  if (!Number.isFinite(t)) return t > 0 ? 0 : 1;
  const tail: number = jStat.ibeta(df / (df + t * t), df / 2, 0.5) / 2;
  return t > 0 ? tail : 1 - tail;
}

/** The value that Student's t exceeds with chance `tail`. */
export function tCritical(tail: number, df: number): number {
  return -jStat.studentt.inv(tail, df);
}

/** The ways to choose `k` of `n`. */
export function choose(n: number, k: number): number {
  return k === 0 ? 1 : choose(n - 1, k - 1) * n / k;
}
