import { UserError } from "../../errors.ts";
import { percent } from "../library/format.ts";
import { chargeSearch } from "../library/string_search.ts";
import { COST, reserveItems, reserveText, spend } from "../meter.ts";
import type { Arithmetic, Comparison, Unary } from "../syntax/tree.ts";
import { compare, equal } from "../values/compare.ts";
import { Dict } from "../values/dict.ts";
import { arithmetic, chargeInt, isNumber } from "../values/numbers.ts";
import { Collection, List, Range, Sequence } from "../values/sequences.ts";
import { HostValue, truth, typeName, type Value } from "../values/value.ts";

export function unary(operator: Unary["operator"], value: Value): Value {
  if (operator === "not") return !truth(value);
  if (typeof value === "bigint") {
    return chargeInt(operator === "-" ? -value : operator === "~" ? ~value : value);
  }
  if (typeof value === "number" && operator !== "~") return operator === "-" ? -value : value;
  throw new UserError(`unsupported operation: ${operator}${typeName(value)}`);
}

export function binary(operator: Arithmetic | Comparison, a: Value, b: Value): Value {
  switch (operator) {
    case "==":
      return equal(a, b);
    case "!=":
      return !equal(a, b);
    case "<":
      return compare(a, b) < 0;
    case "<=":
      return compare(a, b) <= 0;
    case ">":
      return compare(a, b) > 0;
    case ">=":
      return compare(a, b) >= 0;
    case "in":
      return contains(b, a);
    case "not in":
      return !contains(b, a);
  }
  const result = isNumber(a) && isNumber(b) ? arithmetic(operator, a, b) : combine(operator, a, b);
  if (result !== undefined) return result;
  const mixesText = operator === "+" && (typeof a === "string" ? isNumber(b) : isNumber(a) &&
    typeof b === "string");
  const advice = mixesText ? "; convert the number with str()" : "";
  throw new UserError(`unsupported operation: ${typeName(a)} ${operator} ${typeName(b)}${advice}`);
}

/** `a += b` and the like, which change a list or dict in place. */
export function augmented(operator: Arithmetic, a: Value, b: Value): Value {
  if (operator === "+" && a instanceof List && b instanceof Collection) a.extend(b.elements());
  else if (operator === "|" && a instanceof Dict && b instanceof Dict) a.update(b);
  else return binary(operator, a, b);
  return a;
}

function combine(operator: Arithmetic, a: Value, b: Value): Value | undefined {
  if (operator === "+") return add(a, b);
  if (operator === "*") return typeof a === "bigint" ? repeat(b, a) : repeat(a, b);
  if (operator === "%" && typeof a === "string") return percent(a, b);
  if (operator === "|" && a instanceof Dict && b instanceof Dict) {
    return new Dict([...a.entries(), ...b.entries()]);
  }
}

function add(a: Value, b: Value): Value | undefined {
  if (typeof a === "string" && typeof b === "string") {
    reserveText(a.length + b.length);
    return a + b;
  }
  if (a instanceof Sequence && b instanceof Sequence && a.type === b.type) {
    reserveItems(a.size + b.size);
    return a.with(a.items.concat(b.items));
  }
  const sum = (a instanceof HostValue ? a.add?.(b, "left") : undefined) ??
    (b instanceof HostValue ? b.add?.(a, "right") : undefined);
  if (sum instanceof HostValue) {
    reserveText(sum.textLength?.() ?? 0);
    spend(COST.entry);
  }
  return sum;
}

function repeat(value: Value, times: Value): Value | undefined {
  if (typeof times !== "bigint") return undefined;
  const count = Math.max(0, Math.min(Number(times), Number.MAX_SAFE_INTEGER));
  if (typeof value === "string") {
    reserveText(value.length * count);
    return value.repeat(count);
  }
  if (!(value instanceof Sequence)) return undefined;
  const { items, size } = value;
  reserveItems(size * count);
  spend(size * count * COST.itemCopy);
  const repeated = new Array<Value>(size * count);
  for (let i = 0; i < repeated.length; i++) repeated[i] = items[i % size];
  return value.with(repeated);
}

function contains(container: Value, value: Value): boolean {
  if (container instanceof Dict) return container.get(value) !== undefined;
  if (container instanceof Sequence) return container.items.some((item) => equal(item, value));
  if (container instanceof Range) {
    const isWhole = typeof value === "bigint" || Number.isInteger(value);
    return isWhole && isNumber(value) && container.has(chargeInt(BigInt(value)));
  }
  if (typeof container === "string" && typeof value === "string") {
    chargeSearch(container, value);
    return container.includes(value);
  }
  throw new UserError(`unsupported operation: ${typeName(value)} in ${typeName(container)}`);
}
