import { UserError } from "../../errors.ts";
import { checkDepth, COST, spend } from "../meter.ts";
import { Dict } from "./dict.ts";
import { chargeInt, isNumber } from "./numbers.ts";
import { Range, Sequence } from "./sequences.ts";
import { HostValue, typeName, type Value } from "./value.ts";

/** Starlark's `==`. */
export function equal(left: Value, right: Value, depth = 0): boolean {
  spend(COST.node);
  const a = left instanceof HostValue ? left.identity() : left;
  const b = right instanceof HostValue ? right.identity() : right;
  if (typeof a === "string") {
    if (typeof b === "string" && a.length === b.length) spend(a.length * COST.charScan);
    return a === b;
  }
  if (isNumber(a)) return isNumber(b) && compareNumbers(a, b) === 0;
  if (a === b) return true;
  checkDepth(depth);
  if (a instanceof Sequence && b instanceof Sequence) {
    spend(1);
    return a.type === b.type && a.size === b.size &&
      a.items.every((item, i) => equal(item, b.items[i], depth + 1));
  }
  if (a instanceof Dict && b instanceof Dict) {
    return a.size === b.size && a.entries().every(([key, value]) => {
      const other = b.get(key);
      return other !== undefined && equal(value, other, depth + 1);
    });
  }
  return a instanceof Range && b instanceof Range && a.length === b.length &&
    (a.length === 0n || (a.start === b.start && (a.length === 1n || a.step === b.step)));
}

/** Negative, zero or positive, as `a` sorts before, with or after `b`. */
export function compare(a: Value, b: Value, depth = 0): number {
  spend(COST.item);
  if (isNumber(a) && isNumber(b)) return compareNumbers(a, b);
  if (typeof a === "boolean" && typeof b === "boolean") return Number(a) - Number(b);
  if (typeof a === "string" && typeof b === "string") {
    spend(Math.max(a.length, b.length) * COST.charScan);
    return a < b ? -1 : a === b ? 0 : 1;
  }
  if (a instanceof Sequence && b instanceof Sequence && a.type === b.type) {
    for (let i = 0; i < a.size && i < b.size; i++) {
      if (!equal(a.items[i], b.items[i], depth + 1)) {
        return compare(a.items[i], b.items[i], depth + 1);
      }
    }
    return a.size - b.size;
  }
  throw new UserError(`cannot compare ${typeName(a)} with ${typeName(b)}`);
}

/** NaN equals itself and is greater than every other number. */
function compareNumbers(a: bigint | number, b: bigint | number): number {
  if (typeof a === "bigint") chargeInt(a);
  return a < b ? -1 : a > b ? 1 : Number(Number.isNaN(a)) - Number(Number.isNaN(b));
}
