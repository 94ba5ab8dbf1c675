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

/** The mean without the highest and lowest value, which one freak reading cannot move. */
export function trimmedMean(values: number[]): number {
  return mean(values.length < 4 ? values : values.toSorted((a, b) => a - b).slice(1, -1));
}

/** The least-squares line through three or more points. */
export function fitLine(xs: number[], ys: number[]) {
  const [xMean, yMean, xScatter] = [mean(xs), mean(ys), scatter(xs)];
  const slope = sum(xs.map((x, i) => (x - xMean) * (ys[i] - yMean))) / xScatter;
  const at = (x: number): number => yMean + slope * (x - xMean);
  const sd = Math.sqrt(sum(xs.map((x, i) => (ys[i] - at(x)) ** 2)) / (xs.length - 2));
  return {
    slope,
    sd,
    at,
    /** How many standard errors the slope is from zero. */
    strength: slope === 0 ? 0 : Math.abs(slope) * Math.sqrt(xScatter) / sd,
    /** The standard deviation of a new point at `x` about the line. */
    errorAt: (x: number): number => sd * Math.sqrt(1 + 1 / xs.length + (x - xMean) ** 2 / xScatter),
  };
}

/** The chance that Student's t exceeds `t`. */
export function tTail(t: number, df: number): number {
  const tail: number = jStat.ibeta(df / (df + t * t), df / 2, 0.5) / 2;
  return t > 0 ? tail : 1 - tail;
}

/** The value that Student's t exceeds with chance `tail`. */
export function tCritical(tail: number, df: number): number {
  return -jStat.studentt.inv(tail, df);
}

/** The value that a standard normal exceeds with chance `tail`. */
export function zCritical(tail: number): number {
  return -jStat.normal.inv(tail, 0, 1);
}
