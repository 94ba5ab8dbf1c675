import { UserError } from "../../errors.ts";
import { MAX_INT_BITS } from "../limits.ts";
import { allocate, spend } from "../meter.ts";
import type { Arithmetic } from "../syntax/tree.ts";
import type { Value } from "./value.ts";

export function isNumber(value: Value): value is bigint | number {
  return typeof value === "bigint" || typeof value === "number";
}

/** The bytes of an int beyond one machine word; 0 for nearly every int. */
export function extraBytes(value: bigint): number {
  return BigInt.asIntN(64, value) === value ? 0 : value.toString(16).length >> 1;
}

/** Charges for work on a large int, and refuses one that is too large. */
export function chargeInt(value: bigint): bigint {
  const bytes = extraBytes(value);
  if (bytes === 0) return value;
  if (bytes > MAX_INT_BITS / 8) throw intTooLarge();
  spend(4 + bytes / 2);
  allocate(bytes);
  return value;
}

export function intTooLarge(): UserError {
  return new UserError(`int too large: the limit is ${MAX_INT_BITS} bits`);
}

export function toFloat(value: bigint | number): number {
  if (typeof value === "number") return value;
  if (Number.isFinite(Number(value))) return Number(value);
  throw new UserError("int too large to convert to a float");
}

export function toInt(value: bigint | number): bigint {
  if (typeof value === "bigint") return value;
  if (Number.isFinite(value)) return chargeInt(BigInt(Math.trunc(value)));
  throw new UserError(`cannot convert ${floatText(value)} to an int`);
}

/** `undefined` when the operator does not apply to floats. */
export function arithmetic(
  operator: Arithmetic,
  a: bigint | number,
  b: bigint | number,
): Value | undefined {
  if ((operator === "/" || operator === "//" || operator === "%") && Number(b) === 0) {
    throw new UserError("division by zero");
  }
  if (typeof a === "bigint" && typeof b === "bigint" && operator !== "/") {
    return chargeInt(intArithmetic(operator, chargeInt(a), chargeInt(b)));
  }
  return floatArithmetic(operator, toFloat(a), toFloat(b));
}

function intArithmetic(operator: Exclude<Arithmetic, "/">, a: bigint, b: bigint): bigint {
  switch (operator) {
    case "+":
      return a + b;
    case "-":
      return a - b;
    case "*":
      return a * b;
    case "//":
      return (a < 0n) !== (b < 0n) && a % b !== 0n ? a / b - 1n : a / b;
    case "%":
      return (a < 0n) !== (b < 0n) && a % b !== 0n ? a % b + b : a % b;
    case "&":
      return a & b;
    case "|":
      return a | b;
    case "^":
      return a ^ b;
  }
  if (b < 0n) throw new UserError("negative shift count");
  if (operator === ">>") return a >> b;
  if (b > MAX_INT_BITS) throw intTooLarge();
  return a << b;
}

function floatArithmetic(operator: Arithmetic, a: number, b: number): number | undefined {
  switch (operator) {
    case "+":
      return a + b;
    case "-":
      return a - b;
    case "*":
      return a * b;
    case "/":
      return a / b;
    case "//":
      return Math.floor(a / b);
    case "%":
      return (a < 0) !== (b < 0) && a % b !== 0 ? a % b + b : a % b;
  }
}

/** The shortest text that reads back as the same float, and never as an int. */
export function floatText(value: number): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "nan" : value > 0 ? "+inf" : "-inf";
  if (Object.is(value, -0)) return "-0.0";
  const magnitude = Math.abs(value);
  if (magnitude >= 1e16 || (magnitude < 1e-4 && value !== 0)) return exponentText(value);
  return Number.isInteger(value) ? `${value}.0` : String(value);
}

export function exponentText(value: number, digits?: number): string {
  return value.toExponential(digits).replace(/e([+-])(\d)$/, "e$10$2");
}
