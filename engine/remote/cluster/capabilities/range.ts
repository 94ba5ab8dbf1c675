// Version ranges in Cargo's syntax, where a bare `1.2` means `^1.2`.

type Version = number[];

const VERSION = /^\d+(\.\d+){0,2}$/;
const COMPARATOR = /^(>=|<=|[=><~^])?\s*(\d+(?:\.\d+){0,2})((?:\.[*xX]){0,2})$/;

/** Compares as versions when `found` is one and `required` is a range, and otherwise as text. */
export function satisfies(found: string, required: string): boolean {
  if (required.trim() === "*") return true;
  const comparators = required.split(",").map((part) => part.trim().match(COMPARATOR));
  if (!VERSION.test(found) || comparators.includes(null)) return found === required;
  return comparators.every((comparator) => {
    const [, operator, bound, wildcard] = comparator!;
    return holds(numbers(found), operator ?? (wildcard ? "=" : "^"), numbers(bound));
  });
}

function holds(version: Version, operator: string, bound: Version): boolean {
  const order = compare(version, bound);
  const sameUpTo = (length: number) => compare(version, bound.slice(0, length)) === 0;
  switch (operator) {
    case "=":
      return order === 0;
    case ">":
      return order > 0;
    case ">=":
      return order >= 0;
    case "<":
      return order < 0;
    case "<=":
      return order <= 0;
    case "~":
      return order >= 0 && sameUpTo(2);
    default:
      return order >= 0 && sameUpTo(bound.findIndex((part) => part > 0) + 1 || bound.length);
  }
}

/** Only the parts that `bound` spells out count, so 1.2.9 equals 1.2. */
function compare(version: Version, bound: Version): number {
  return bound.map((part, index) => (version[index] ?? 0) - part).find(Boolean) ?? 0;
}

function numbers(text: string): Version {
  return text.split(".").map(Number);
}
