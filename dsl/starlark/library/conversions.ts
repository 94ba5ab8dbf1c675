import { MAX_INT_BITS } from "../limits.ts";
import { COST, spend } from "../meter.ts";
import { chargeInt, intTooLarge, isNumber, toFloat, toInt } from "../values/numbers.ts";
import { brief } from "../values/render.ts";
import type { Value } from "../values/value.ts";
import { ArgumentError, asInt, wrongType } from "./native.ts";

const PREFIXES = new Map([["0b", 2], ["0o", 8], ["0x", 16]]);

export function int(value: Value, base?: Value): bigint {
  if (typeof value === "string") {
    return parseInteger(value, base === undefined ? 10 : Number(asInt(base, "base")));
  }
  if (base !== undefined) throw wrongType("with a base, x", "a string", value);
  if (typeof value === "boolean") return BigInt(value);
  if (isNumber(value)) return toInt(value);
  throw wrongType("x", "a string, a number or a bool", value);
}

function parseInteger(text: string, base: number): bigint {
  if (base !== 0 && (base < 2 || base > 36)) throw new ArgumentError("base must be 0 or 2 to 36");
  if (text.length > MAX_INT_BITS) throw intTooLarge();
  spend(text.length * (1 + text.length / 1024));
  const invalid = () => new ArgumentError(`${brief(text)} is not an int in base ${base}`);
  let digits = text.replace(/^[+-]/, "").toLowerCase();
  const prefixed = PREFIXES.get(digits.slice(0, 2));
  const radix = base || (prefixed ?? 10);
  if (prefixed === radix) digits = digits.slice(2);
  else if (base === 0 && /^0+[1-9]/.test(digits)) throw invalid();
  if (digits === "") throw invalid();
  let value = 0n;
  for (const char of digits) {
    const digit = parseInt(char, radix);
    if (Number.isNaN(digit)) throw invalid();
    value = value * BigInt(radix) + BigInt(digit);
  }
  return chargeInt(text[0] === "-" ? -value : value);
}

export function float(value: Value): number {
  if (typeof value === "boolean") return Number(value);
  if (isNumber(value)) return toFloat(value);
  if (typeof value !== "string") throw wrongType("x", "a string, a number or a bool", value);
  spend(1 + value.length * COST.node);
  if (/^[+-]?nan$/i.test(value)) return NaN;
  if (/^[+-]?inf(inity)?$/i.test(value)) return value[0] === "-" ? -Infinity : Infinity;
  const number = /^[\d.e+-]+$/i.test(value) ? Number(value) : NaN;
  if (Number.isFinite(number)) return number;
  throw new ArgumentError(`${brief(value)} is not a float`);
}

export function character(point: bigint): string {
  if (point >= 0n && point <= 0x10ffffn) return String.fromCodePoint(Number(point));
  throw new ArgumentError(`${brief(point)} is not a Unicode code point`);
}

export function codePoint(text: string): bigint {
  if (/^.$/su.test(text)) return BigInt(text.codePointAt(0)!);
  throw new ArgumentError(`expected one character, got ${brief(text)}`);
}

/** The language fixes the algorithm: it is Java's `String.hashCode`. */
export function hash(text: string): bigint {
  spend(text.length * COST.charScan * 2);
  let sum = 0;
  for (let i = 0; i < text.length; i++) sum = (Math.imul(sum, 31) + text.charCodeAt(i)) | 0;
  return BigInt(sum);
}
