import { BYTES, COST, spend } from "../meter.ts";
import { Dict } from "./dict.ts";
import { extraBytes } from "./numbers.ts";
import { Collection } from "./sequences.ts";
import { HostValue, ObjectValue, type Value } from "./value.ts";

type Roots = Iterable<Value | undefined>;

let walks = 0;

/** Makes every list and dict that the roots lead to immutable. */
export function freeze(roots: Roots): void {
  walk(roots, (value) => {
    if (value instanceof Collection) value.frozen = true;
  });
}

/** Estimates the bytes that the roots keep alive. Strings have no identity: each mention counts. */
export function measure(roots: Roots): number {
  let bytes = 0;
  walk(roots, (value, again) => {
    bytes += BYTES.item;
    if (typeof value === "string") bytes += value.length;
    else if (typeof value === "bigint") bytes += intBytes(value);
    else if (value instanceof ObjectValue && !again) bytes += BYTES.object + ownBytes(value);
  });
  return bytes;
}

function ownBytes(value: ObjectValue): number {
  if (value instanceof Dict) return BYTES.object + value.size * (BYTES.entry - 2 * BYTES.item);
  return value instanceof HostValue ? value.textLength?.() ?? 0 : 0;
}

/** Visits each reference, without recursion, and looks inside each object once. */
function walk(roots: Roots, visit: (value: Value | undefined, again: boolean) => void): void {
  const mark = ++walks;
  const pending: ObjectValue[] = [];
  for (let values: Roots | undefined = roots; values; values = pending.pop()?.references()) {
    for (const value of values) {
      spend(COST.node);
      const isNew = value instanceof ObjectValue && value.lastWalk !== mark;
      visit(value, !isNew);
      if (!isNew) continue;
      value.lastWalk = mark;
      pending.push(value);
    }
  }
}

function intBytes(value: bigint): number {
  const bytes = extraBytes(value);
  spend(bytes * COST.charScan);
  return bytes;
}
