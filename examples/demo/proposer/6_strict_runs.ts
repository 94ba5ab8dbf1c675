// Merge the runs already in the input, reversing only strict falls
export function sort<T>(items: T[], compare: (a: T, b: T) => number): T[] {
  const runs: T[][] = [];
  for (let start = 0, end = 1; start < items.length; start = end++) {
    const falls = (at: number) => compare(items[at - 1], items[at]) > 0;
    const falling = end < items.length && falls(end++);
    while (end < items.length && falls(end) === falling) end++;
    const run = items.slice(start, end);
    runs.push(falling ? run.reverse() : run);
  }
  return mergeAll(runs, compare);
}

function mergeAll<T>(runs: T[][], compare: (a: T, b: T) => number): T[] {
  if (runs.length < 2) return runs[0] ?? [];
  const middle = runs.length >> 1;
  const left = mergeAll(runs.slice(0, middle), compare);
  const right = mergeAll(runs.slice(middle), compare);

  const merged: T[] = [];
  let [i, j] = [0, 0];
  while (i < left.length && j < right.length) {
    merged.push(compare(left[i], right[j]) <= 0 ? left[i++] : right[j++]);
  }
  return merged.concat(left.slice(i), right.slice(j));
}
