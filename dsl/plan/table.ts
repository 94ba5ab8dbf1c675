// Typed access to one table of a hand-written plan.

import { isObject, own } from "../json.ts";
import { didYouMean } from "../suggest.ts";
import { quote, quoteAll, RuleError } from "./rule_error.ts";

/** Where a value sits: its task, if it is in one, and the keys that lead to it. */
export interface Place {
  task?: string;
  path: string[];
}

export type Reader<T> = (value: unknown, place: Place) => T;

export function reject({ task, path }: Place, reason: string): never {
  throw new RuleError(task, path[0] ?? "", path.length ? `${path.join(".")} ${reason}` : reason);
}

export function mistyped(place: Place, wanted: string, value: unknown): never {
  const plain = typeof value === "string" ? quote(value) : String(value);
  const actual = Array.isArray(value) ? "a list" : isObject(value) ? "a table" : plain;
  reject(place, `must be ${wanted}, not ${actual}`);
}

export class Table {
  readonly #values: Record<string, unknown>;

  constructor(value: unknown, readonly place: Place) {
    this.#values = isObject(value) ? value : mistyped(place, "a table", value);
  }

  /** Refuses any other key. */
  only(keys: readonly string[], otherSpellings?: ReadonlyMap<string, string>): this {
    const unknown = Object.keys(this.#values).find((key) => !keys.includes(key));
    if (unknown === undefined) return this;
    const { task, path } = this.place;
    const within = path.length ? ` in ${path.join(".")}` : "";
    const hint = didYouMean(otherSpellings?.get(unknown) ?? unknown, keys);
    throw new RuleError(task, path[0] ?? unknown, `unknown key ${quote(unknown)}${within}${hint}`);
  }

  /** JSON writes an unset key as null. */
  optional<T>(key: string, read: Reader<T>): T | undefined {
    const value = own(this.#values, key) ?? undefined;
    return value === undefined ? undefined : read(value, this.#at(key));
  }

  required<T>(key: string, read: Reader<T>): T {
    return this.optional(key, read) ?? reject(this.#at(key), "is missing");
  }

  entries<T>(read: Reader<T>): [string, T][] {
    return Object.entries(this.#values).map(([key, value]) => [key, read(value, this.#at(key))]);
  }

  #at(key: string): Place {
    return { task: this.place.task, path: [...this.place.path, key] };
  }
}

export const table: Reader<Table> = (value, place) => new Table(value, place);

export const text: Reader<string> = (value, place) =>
  typeof value === "string" ? value : mistyped(place, "a string", value);

export const flag: Reader<boolean> = (value, place) =>
  typeof value === "boolean" ? value : mistyped(place, "true or false", value);

export const number: Reader<number> = (value, place) =>
  typeof value === "number" || typeof value === "bigint"
    ? Number(value)
    : mistyped(place, "a number", value);

export const integer: Reader<number> = (value, place) =>
  Number.isSafeInteger(value) ? value as number : mistyped(place, "a whole number", value);

export function oneOf<T extends string>(words: readonly T[]): Reader<T> {
  return (value, place) => {
    const word = text(value, place) as T;
    if (words.includes(word)) return word;
    reject(place, notOneOf(word, words));
  };
}

export function notOneOf(word: string, words: readonly string[]): string {
  return `must be one of ${quoteAll(words)}, not ${quote(word)}${didYouMean(word, words)}`;
}

export function listOf<T>(read: Reader<T>): Reader<T[]> {
  return (value, place) =>
    Array.isArray(value)
      ? value.map((item) => read(item, place))
      : mistyped(place, "a list", value);
}

export const texts: Reader<string[]> = listOf(text);
