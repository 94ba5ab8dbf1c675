/** A copy in code-unit order of `key`, which is the same in every locale. */
export function sortedBy<T>(items: Iterable<T>, key: (item: T) => string): T[] {
  return [...items].sort((a, b) => key(a) < key(b) ? -1 : Number(key(a) > key(b)));
}
