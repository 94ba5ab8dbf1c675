// Checks sort.ts on fixed inputs and counts its comparisons. A count, unlike a time, is the same
// on every machine.

const SIZE = 1000;

let seed = 1;
const random = (limit: number): number => (seed = seed * 48271 % 2147483647) % limit;
const list = (key: (i: number) => number) => Array.from({ length: SIZE }, (_, i) => key(i));

const INPUTS: Record<string, number[]> = {
  "shuffled": list(() => random(1e6)),
  "nearly sorted": list((i) => random(100) === 0 ? random(SIZE) : i),
  "appended to": list((i) => i < SIZE - 20 ? i : random(SIZE)),
  "reversed": list((i) => -i),
  "tied": list(() => random(8)),
  "single": [1],
  "empty": [],
};

async function countComparisons(name: string, keys: number[]): Promise<number> {
  const { sort } = await import("./sort.ts");
  // The items are opaque, so compare() is the only way to learn their order.
  const keyOf = new Map(keys.map((key) => [Symbol(), key]));
  let count = 0;
  const compare = (a: symbol, b: symbol): number => {
    count++;
    return Math.sign(keyOf.get(a)! - keyOf.get(b)!);
  };
  const expected = [...keyOf].sort((a, b) => a[1] - b[1]).map(([item]) => item);
  const actual = sort([...keyOf.keys()], compare);

  const matches = (view: (item: symbol) => unknown): boolean =>
    actual.length === keys.length && expected.every((item, i) => view(item) === view(actual[i]));
  if (!matches((item) => keyOf.get(item))) throw new Error(`wrong order on the ${name} input`);
  if (!matches((item) => item)) throw new Error(`equal items swapped on the ${name} input`);
  return count;
}

try {
  let score = 0;
  for (const [name, keys] of Object.entries(INPUTS)) score += await countComparisons(name, keys);
  console.log(JSON.stringify({ valid: true, score }));
} catch (error) {
  console.log(JSON.stringify({ valid: false, note: (error as Error).message }));
}
