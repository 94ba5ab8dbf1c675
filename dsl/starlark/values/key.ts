import { UserError } from "../../errors.ts";
import { checkDepth, checkTextLength, COST, spend } from "../meter.ts";
import { Collection, Tuple } from "./sequences.ts";
import { HostValue, type ObjectValue, type Value } from "./value.ts";

/** Two values are equal dict keys exactly when a `Map` takes their `Key`s to be the same. */
export type Key = string | number | boolean | null;

/** Starts each key that spells out a value. A string that itself starts so is spelt out too. */
const SPELT = "\0";

const serials = new WeakMap<ObjectValue, number>();
let lastSerial = 0;

export function dictKey(value: Value, depth = 0): Key {
  switch (typeof value) {
    case "string":
      return value[0] === SPELT ? `${SPELT}s${value}` : value;
    case "bigint": {
      const number = Number(value);
      return Number.isSafeInteger(number) ? number : `${SPELT}i${value.toString(16)}`;
    }
    case "number":
      return Number.isInteger(value) ? dictKey(BigInt(value)) : value;
    case "boolean":
      return value;
  }
  if (value === null) return null;
  if (value instanceof Tuple) return tupleKey(value, depth + 1);
  if (value instanceof Collection) {
    throw new UserError(`a ${value.type} is not hashable, so it cannot be a dict key`);
  }
  const identity = value instanceof HostValue ? value.identity() : value;
  if (typeof identity === "string") return dictKey(identity);
  if (!serials.has(identity)) serials.set(identity, ++lastSerial);
  return `${SPELT}o${serials.get(identity)}`;
}

function tupleKey(tuple: Tuple, depth: number): string {
  checkDepth(depth);
  let length = 0;
  const parts = tuple.items.map((item) => {
    const key = dictKey(item, depth);
    const part = typeof key === "string" ? `${key.length}:${key}` : String(key);
    checkTextLength(length += part.length);
    spend(COST.entry + part.length * COST.charScan);
    return part;
  });
  return `${SPELT}t${parts.join()}`;
}
