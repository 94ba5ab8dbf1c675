// Quicksort around the first item
export function sort<T>(items: T[], compare: (a: T, b: T) => number): T[] {
  if (items.length < 2) return items;
  const [pivot, ...rest] = items;
  const below: T[] = [];
  const above: T[] = [];
  for (const item of rest) (compare(item, pivot) < 0 ? below : above).push(item);
  return [...sort(below, compare), pivot, ...sort(above, compare)];
}
