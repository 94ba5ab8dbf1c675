import { UserError } from "../../errors.ts";
import { didYouMean } from "../../suggest.ts";
import { COST, reserveItems, spend } from "../meter.ts";
import { Dict } from "./dict.ts";
import { brief } from "./render.ts";
import { List, Range, Sequence } from "./sequences.ts";
import { charactersOf, detach, sliceText } from "./text.ts";
import { typeName, type Value } from "./value.ts";

const MOST_KEYS_TO_SUGGEST_FROM = 2000;

export function getIndex(object: Value, index: Value): Value {
  if (object instanceof Sequence) return object.items[position(index, object.size, object.type)];
  if (typeof object === "string") {
    const characters = charactersOf(object);
    return characters[position(index, characters.length, "string")];
  }
  if (object instanceof Range) return object.at(BigInt(position(index, object.size, "range")));
  if (!(object instanceof Dict)) throw new UserError(`${typeName(object)} cannot be indexed`);
  const value = object.get(index);
  if (value === undefined) throw missingKey(object, index);
  return value;
}

export function setIndex(object: Value, index: Value, value: Value): void {
  if (object instanceof Dict) return object.set(index, value);
  if (!(object instanceof List)) {
    throw new UserError(`cannot assign to an element of a ${typeName(object)}`);
  }
  object.checkMutable();
  object.items[position(index, object.size, "list")] = value;
}

export function missingKey(dict: Dict, key: Value): UserError {
  const keys = dict.size <= MOST_KEYS_TO_SUGGEST_FROM ? dict.keys() : [];
  const names = keys.filter((each) => typeof each === "string");
  const advice = typeof key === "string" ? didYouMean(key, names) : "";
  return new UserError(`key ${brief(key)} is not in the dict${advice}`);
}

/** An index that must name an element. Negative ones count from the end. */
export function position(index: Value, length: number, type: string): number {
  if (typeof index !== "bigint") {
    throw new UserError(`a ${type} index must be an int, got ${typeName(index)}`);
  }
  const at = Number(index) + (index < 0n ? length : 0);
  if (at >= 0 && at < length) return at;
  throw new UserError(`index ${brief(index)} is out of range for a ${type} of length ${length}`);
}

/** A slice bound, moved into `low..length + low`; `fallback` when it is `None` or absent. */
export function bound(index: Value | undefined, length: number, fallback: number, low = 0): number {
  if (index === undefined || index === null) return fallback;
  const at = sliceInt(index);
  return Math.min(Math.max(at < 0 ? at + length : at, low), length + low);
}

function sliceInt(index: Value): number {
  if (typeof index === "bigint") return Number(index);
  throw new UserError(`a slice index must be an int or None, got ${typeName(index)}`);
}

export function slice(object: Value, [from, to, stride = null]: (Value | undefined)[]): Value {
  if (typeof object !== "string" && !(object instanceof Sequence) && !(object instanceof Range)) {
    throw new UserError(`${typeName(object)} cannot be sliced`);
  }
  const characters = typeof object === "string" ? charactersOf(object) : "";
  const length = typeof object === "string" ? characters.length : object.size;
  const most = Number.MAX_SAFE_INTEGER;
  const step = stride === null ? 1 : Math.max(-most, Math.min(most, sliceInt(stride)));
  if (step === 0) throw new UserError("a slice step cannot be zero");
  const start = step > 0 ? bound(from, length, 0) : bound(from, length, length - 1, -1);
  const stop = step > 0 ? bound(to, length, length) : bound(to, length, -1, -1);
  if (object instanceof Range) {
    return new Range(object.at(BigInt(start)), object.at(BigInt(stop)), object.step * BigInt(step));
  }
  const count = Math.max(0, Math.ceil((stop - start) / step));
  if (typeof object === "string") {
    return detach(
      step === 1
        ? sliceText(characters, start, stop)
        : pick(characters, start, step, count).join(""),
    );
  }
  if (step !== 1) return object.with(pick(object.items, start, step, count));
  reserveItems(count);
  return object.with(object.items.slice(start, stop));
}

function pick<T>(from: ArrayLike<T>, start: number, step: number, count: number): T[] {
  reserveItems(count);
  spend(count * COST.item);
  const picked = new Array<T>(count);
  for (let i = 0; i < count; i++) picked[i] = from[start + i * step];
  return picked;
}
