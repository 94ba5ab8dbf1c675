// Axes for the charts.

export interface Scale {
  /** From 0 at the lowest value to 1 at the highest. */
  share(value: number): number;
  ticks: number[];
  log: boolean;
}

/** Positive values that span more than this ratio would flatten the small ones on a linear axis. */
const LOG_ABOVE = 20;

export function fitScale(values: number[]): Scale {
  let low = values.reduce((a, b) => Math.min(a, b), Infinity);
  let high = values.reduce((a, b) => Math.max(a, b), -Infinity);
  if (low === high) {
    [low, high] = [low - (Math.abs(low) / 10 || 1), high + (Math.abs(high) / 10 || 1)];
  }
  const log = low > 0 && high / low > LOG_ABOVE;
  const place = log ? Math.log : (value: number) => value / 2;
  return {
    share: (value) => (place(value) - place(low)) / (place(high) - place(low)),
    ticks: log ? logTicks(low, high) : roundTicks(low, high),
    log,
  };
}

/** Up to seven multiples of 1, 2 or 5 times a power of ten. */
export function roundTicks(low: number, high: number): number[] {
  const rough = high / 6 - low / 6;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.ceil(low / step);
  const ticks = Array.from({ length: 7 }, (_, at) => Number(((first + at) * step).toPrecision(15)));
  return [...new Set(ticks)].filter((tick) => tick <= high);
}

/** The shortest of `25k` and `25000` that keeps the value. */
export function tickText(value: number): string {
  const size = Math.abs(value);
  if (size >= 1e15 || (size > 0 && size < 1e-4)) return value.toExponential();
  if (size < 1e4 || Number(value.toPrecision(4)) !== value) return String(value);
  return value.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 4 });
}

function logTicks(low: number, high: number): number[] {
  const first = Math.floor(Math.log10(low));
  const decades = Math.ceil(Math.log10(high)) - first;
  const stride = Math.ceil(decades / 6);
  const factors = decades <= 3 ? [1, 2, 5] : [1];
  return Array.from({ length: 7 }, (_, at) => first + at * stride)
    .flatMap((exponent) => factors.map((factor) => Number(`${factor}e${exponent}`)))
    .filter((tick) => tick >= low && tick <= high);
}
