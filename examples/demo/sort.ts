// Insertion sort
export function sort<T>(items: T[], compare: (a: T, b: T) => number): T[] {
  const sorted: T[] = [];
  for (const item of items) {
    let place = sorted.length;
    while (place > 0 && compare(sorted[place - 1], item) > 0) place--;
    sorted.splice(place, 0, item);
  }
  return sorted;
}
