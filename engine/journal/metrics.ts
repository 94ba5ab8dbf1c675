// The figures of a reading: their units, and how a name that a user types picks among them.

export type Direction = "lower" | "higher";

export interface Metric {
  value: number;
  /** Empty if there is none. */
  unit: string;
  better?: Direction;
}

/** A benchmark's main figure has the benchmark's name, and its others are `NAME:COLUMN`. */
export type Metrics = Record<string, Metric>;

/** How figures become a score. The baseline's first reading fixes it for every later one. */
export interface Scale {
  format: string;
  scored: string[];
  unit: string;
  direction: Direction;
  /** The unit of every metric that the baseline had. */
  units: Record<string, string>;
  /** How often the tool reported each scored benchmark, where that is not once. */
  repeats?: Record<string, number>;
}

type Quantity = [kind: string, size: number];

const TIMES: [string, number][] = [
  ["ps", 1],
  ["ns nsec nanosecond nanoseconds", 1e3],
  // The micro sign, then the Greek letter.
  ["us \u00b5s \u03bcs usec microsecond microseconds", 1e6],
  ["ms msec millisecond milliseconds", 1e9],
  ["s sec secs second seconds", 1e12],
  ["min mins minute minutes", 60e12],
  ["h hr hour hours", 3600e12],
];
const OPERATIONS = "op ops iter iters it iteration iterations";
const MULTIPLES = ["K", "M", "G", "T"];

const QUANTITIES = new Map<string, Quantity>([
  ...TIMES.flatMap(([names, size]) => spelled(names, ["time", size])),
  ...spelled("B byte bytes", ["bytes", 1]),
  ...spelled(OPERATIONS, ["op", 1]),
  ...MULTIPLES.flatMap((prefix, index) => {
    const [decimal, binary] = [1000 ** (index + 1), 1024 ** (index + 1)];
    return [
      ...spelled(`${prefix}B ${prefix.toLowerCase()}B`, ["bytes", decimal]),
      ...spelled(`${prefix}iB`, ["bytes", binary]),
      ...spelled(`${prefix}ops ${prefix.toLowerCase()}ops`, ["op", decimal]),
      ...spelled(`${prefix}elem`, ["elem", decimal]),
    ];
  }),
]);

function spelled(names: string, quantity: Quantity): [string, Quantity][] {
  return names.split(" ").map((name) => [name, quantity]);
}

/** A unit as one quantity over another. `ms` is taken to be per operation, like `ms/op`. */
function ratio(unit: string): [Quantity, Quantity] {
  const [top, ...rest] = (/^hz$/i.test(unit) ? "ops/s" : unit).split("/");
  const quantity = (name: string): Quantity => QUANTITIES.get(name) ?? [name, 1];
  return [quantity(top), quantity(rest.join("/") || "op")];
}

/** Nothing if the two units measure different things. */
export function convert(value: number, fromUnit: string, toUnit: string): number | undefined {
  const [[top, bottom], [toTop, toBottom]] = [ratio(fromUnit), ratio(toUnit)];
  if (top[0] !== toTop[0] || bottom[0] !== toBottom[0]) return undefined;
  const [times, over] = [top[1] * toBottom[1], toTop[1] * bottom[1]];
  // Fifteen digits drop the rounding error of the product, so that 1.1 ms is 1100 µs.
  return times === over ? value : Number((value * times / over).toPrecision(15));
}

/** Rates should rise; times, sizes and allocations should fall. Other units do not say. */
export function betterFor(unit: string): Direction | undefined {
  const [[top], [bottom]] = ratio(unit);
  if (bottom === "time") return top === "time" ? undefined : "higher";
  return ["time", "bytes", "allocs"].includes(top) ? "lower" : undefined;
}

/** The names of benchmarks' main figures: those that are not `NAME:COLUMN` of another. */
function mainFigures(metrics: Metrics): string[] {
  return Object.keys(metrics).filter((name) =>
    !name.matchAll(/(?<!:):(?!:)/g).some(({ index }) =>
      Object.hasOwn(metrics, name.slice(0, index))
    )
  );
}

/** A package, file or suite, then the word that a tool makes every benchmark start with. */
const OPTIONAL_START = "(?:.*(?:[.:]|> |/(?=[^/]*\\.Benchmark)))?(?:Benchmark_?|BM_|test_|bench_)?";
/** Go appends the number of processors. */
const OPTIONAL_PROCESSORS = "(?:-\\d+)?";

/** What `--metric NAME` or a guard's NAME picks. The closest kind of match wins. */
export function metricsNamed(metrics: Metrics, name: string): string[] {
  if (Object.hasOwn(metrics, name)) return [name];
  const glob = (text: string) => text.split(/\*+/).map(RegExp.escape).join(".*");
  const stem = OPTIONAL_START + name.split(":").map(glob).join(`${OPTIONAL_PROCESSORS}:`);
  const whole = new RegExp(`^${stem}${OPTIONAL_PROCESSORS}$`);
  const family = new RegExp(`^${stem}(?:[/[(.]| > | #|::)`);
  const [main, all] = [mainFigures(metrics), Object.keys(metrics)];
  const inUnit = (found: string) => name !== "" && metrics[found].unit === name;
  return [
    main.filter((found) => whole.test(found)),
    all.filter((found) => whole.test(found)),
    main.filter((found) => family.test(found)),
    main.filter(inUnit),
    all.filter(inUnit),
  ].find((names) => names.length > 0) ?? [];
}
