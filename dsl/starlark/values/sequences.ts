import { UserError } from "../../errors.ts";
import { allocate, BYTES, COST, reserveItems, spend } from "../meter.ts";
import { ObjectValue, typeName, type Value } from "./value.ts";

/** A value that can be looped over. */
export abstract class Collection extends ObjectValue {
  frozen = false;
  /** Loops now running over it. */
  loops = 0;

  abstract readonly size: number;

  /** What a loop yields: for a list or tuple, its own array. */
  abstract elements(): readonly Value[];

  constructor() {
    super();
    allocate(BYTES.object);
  }

  override truth(): boolean {
    return this.size > 0;
  }

  /** The same elements, without copying them where that can be avoided. */
  lazily(): Iterable<Value> {
    return this.elements();
  }

  checkMutable(): void {
    if (this.frozen) {
      throw new UserError(
        `cannot change a frozen ${this.type}: it belongs to a loaded file or to the host; ` +
          `copy it first with ${this.type}(...)`,
      );
    }
    if (this.loops > 0) throw new UserError(`cannot change a ${this.type} while looping over it`);
  }
}

export abstract class Sequence extends Collection {
  constructor(readonly items: Value[] = []) {
    super();
  }

  get size(): number {
    return this.items.length;
  }

  elements(): readonly Value[] {
    return this.items;
  }

  override references(): Value[] {
    return this.items;
  }

  /** A sequence of the same type. */
  abstract with(items: Value[]): Sequence;
}

export class List extends Sequence {
  readonly type = "list";

  with(items: Value[]): List {
    return new List(items);
  }

  append(value: Value): void {
    this.checkMutable();
    reserveItems(1);
    this.items.push(value);
  }

  extend(values: readonly Value[]): void {
    this.checkMutable();
    const { length } = values;
    reserveItems(length);
    for (let i = 0; i < length; i++) this.items.push(values[i]);
  }
}

export class Tuple extends Sequence {
  readonly type = "tuple";

  with(items: Value[]): Tuple {
    return new Tuple(items);
  }
}

export class Range extends Collection {
  readonly type = "range";
  readonly length: bigint;

  constructor(readonly start: bigint, readonly stop: bigint, readonly step: bigint) {
    super();
    if ([start, stop, step].some((bound) => BigInt.asIntN(64, bound) !== bound)) {
      throw new UserError("range too large: its bounds must fit in 64 bits");
    }
    const [span, stride] = step > 0n ? [stop - start, step] : [start - stop, -step];
    this.length = span > 0n ? (span + stride - 1n) / stride : 0n;
    spend(4);
  }

  get size(): number {
    return Number(this.length);
  }

  at(index: bigint): bigint {
    return this.start + index * this.step;
  }

  has(value: bigint): boolean {
    const index = (value - this.start) / this.step;
    return index >= 0n && index < this.length && this.at(index) === value;
  }

  elements(): Value[] {
    const { size, step } = this;
    reserveItems(size);
    spend(size * COST.item * 2);
    const items = new Array<Value>(size);
    for (let i = 0, value = this.start; i < size; i++, value += step) items[i] = value;
    return items;
  }
}

export function iterable(value: Value): Collection {
  if (value instanceof Collection) return value;
  const advice = typeof value === "string" ? "; use .elems() or .split()" : "";
  throw new UserError(`${typeName(value)} is not iterable${advice}`);
}

/** The elements of an iterable, charged for one pass over them. Not to be changed. */
export function elementsOf(value: Value): readonly Value[] {
  const elements = iterable(value).elements();
  spend(elements.length * COST.item);
  return elements;
}

/** The elements of an iterable, in a new array. */
export function copyElements(value: Value): Value[] {
  const elements = iterable(value).elements();
  if (!(value instanceof Sequence)) return elements as Value[];
  reserveItems(elements.length);
  return elements.slice();
}

/** Visits elements until `visit` returns something, and returns that. Ranges stay lazy. */
export function loop<T>(
  collection: Collection,
  visit: (value: Value) => T | undefined,
): T | undefined {
  let result: T | undefined;
  if (collection instanceof Range) {
    const { size, step } = collection;
    for (let i = 0, at = collection.start; i < size && result === undefined; i++, at += step) {
      spend(1);
      result = visit(at);
    }
    return result;
  }
  collection.loops++;
  try {
    for (const value of collection.lazily()) {
      spend(1);
      if ((result = visit(value)) !== undefined) break;
    }
    return result;
  } finally {
    collection.loops--;
  }
}
