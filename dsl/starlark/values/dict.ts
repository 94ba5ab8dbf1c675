import { allocate, BYTES, COST, reserveItems, spend } from "../meter.ts";
import { dictKey, type Key } from "./key.ts";
import { Collection } from "./sequences.ts";
import type { Value } from "./value.ts";

type Entry = readonly [key: Value, value: Value];

/** V8 hashes longer strings by their length alone, so looking one up may compare it with all. */
const LONGEST_HASHED = 16_383;

/** A dict, in insertion order. */
export class Dict extends Collection {
  readonly type = "dict";
  readonly #entries = new Map<Key, Entry>();
  /** Kept between calls of `shift`: a new iterator would pass over every deleted entry again. */
  #front?: Iterator<Entry>;
  /** Deleted entries that iteration may still have to pass over. */
  #holes = 0;

  constructor(entries: Iterable<Entry> = []) {
    super();
    allocate(BYTES.object);
    spend(COST.entry);
    for (const [key, value] of entries) this.set(key, value);
  }

  get size(): number {
    return this.#entries.size;
  }

  get(key: Value): Value | undefined {
    return this.#entries.get(this.#key(key))?.[1];
  }

  set(key: Value, value: Value): void {
    this.checkMutable();
    const hashed = this.#key(key);
    const old = this.#entries.get(hashed);
    if (!old) allocate(BYTES.entry + (hashed !== key ? String(hashed).length : 0));
    spend(COST.entry);
    this.#entries.set(hashed, [old ? old[0] : key, value]);
  }

  delete(key: Value): Value | undefined {
    this.checkMutable();
    const hashed = this.#key(key);
    const old = this.#entries.get(hashed);
    if (this.#entries.delete(hashed)) this.#holes = Math.min(this.#holes + 1, this.size * 4);
    return old?.[1];
  }

  /** Removes the oldest entry. */
  shift(): Entry | undefined {
    this.checkMutable();
    if (this.size === 0) return undefined;
    const entry: Entry = (this.#front ??= this.#entries.values()).next().value;
    this.delete(entry[0]);
    return entry;
  }

  clear(): void {
    this.checkMutable();
    this.#entries.clear();
    this.#holes = 0;
  }

  update(other: Dict): void {
    for (const [key, value] of other.entries()) this.set(key, value);
  }

  entries(): Entry[] {
    reserveItems(this.size);
    spend(this.size * COST.item);
    return [...this.#entries.values()];
  }

  keys(): Value[] {
    return this.entries().map(([key]) => key);
  }

  elements(): Value[] {
    return this.keys();
  }

  override *lazily(): Iterable<Value> {
    spend(COST.entry + this.#holes * COST.itemCopy);
    for (const entry of this.#entries.values()) yield entry[0];
  }

  override *references(): Iterable<Value> {
    for (const [hashed, [key, value]] of this.#entries) {
      if (typeof hashed === "string" && hashed !== key) yield hashed;
      yield key;
      yield value;
    }
  }

  #key(value: Value): Key {
    const key = dictKey(value);
    const length = typeof key === "string" ? key.length : 0;
    const rivals = length > LONGEST_HASHED ? this.size : 0;
    const spelling = length > 0 && key !== value ? 2 * COST.entry : 0;
    spend(COST.item + spelling + length * (COST.charScan + rivals * COST.charCopy));
    return key;
  }
}
