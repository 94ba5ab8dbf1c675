import { UserError } from "../errors.ts";
import { type Limits, MAX_NESTING, MAX_STRING, size } from "./limits.ts";

/**
 * Steps for one unit of each kind of work. They are set so that a step takes about as long
 * whatever the work, which makes the step limit a limit on time that is the same on any machine.
 */
export const COST = {
  node: 1 / 4,
  item: 1 / 2,
  itemCopy: 1 / 16,
  entry: 2,
  charScan: 1 / 16,
  charCopy: 1 / 128,
};

/** Estimated sizes. An item includes the number or short string that it may point to. */
export const BYTES = { item: 32, entry: 160, object: 192 };

/** Counts the work and memory of one run. */
export class Meter {
  steps = 0;
  /** All bytes ever allocated. */
  allocated = 0;
  #reclaimed = 0;

  /** `measure` gives the bytes still in use. */
  constructor(readonly limits: Limits, private readonly measure: () => number) {}

  spend(steps: number): void {
    if ((this.steps += steps) <= this.limits.steps) return;
    const limit = this.limits.steps.toLocaleString("en-US");
    throw new UserError(`too much work: the limit is ${limit} steps`);
  }

  allocate(bytes: number): void {
    const { memoryBytes } = this.limits;
    if ((this.allocated += bytes) - this.#reclaimed <= memoryBytes) return;
    if (bytes <= memoryBytes) {
      this.#reclaimed = Math.max(this.#reclaimed, this.allocated - this.measure());
    }
    // Without room to spare, the next allocation would measure everything again.
    if (this.allocated - this.#reclaimed > memoryBytes * 0.9) {
      throw new UserError(`too much memory: the limit is ${size(memoryBytes)}`);
    }
  }
}

// A run is synchronous, so one current meter spares every operation on values a parameter.
let current: Meter | undefined;

export function metered<T>(meter: Meter, run: () => T): T {
  const outer = current;
  current = meter;
  try {
    return run();
  } finally {
    current = outer;
  }
}

export function spend(steps: number): void {
  current?.spend(steps);
}

export function allocate(bytes: number): void {
  current?.allocate(bytes);
}

/** Call before making, or adding, `count` items of a list or tuple. */
export function reserveItems(count: number): void {
  allocate(count * BYTES.item);
  spend(count * COST.itemCopy);
}

/** Call before making a string. */
export function reserveText(length: number): void {
  checkTextLength(length);
  allocate(length);
  spend(length * COST.charCopy);
}

export function checkTextLength(length: number): void {
  if (length <= MAX_STRING) return;
  throw new UserError(`string too long: the limit is ${MAX_STRING} characters`);
}

export function checkDepth(depth: number): void {
  if (depth <= MAX_NESTING) return;
  throw new UserError(`a value contains itself or is nested more than ${MAX_NESTING} levels deep`);
}
