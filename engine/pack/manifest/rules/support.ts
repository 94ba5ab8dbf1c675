import { didYouMean } from "../../../../dsl/suggest.ts";
import { keyLabel, type KeyPath, type Problem } from "../toml/document.ts";

export type Problems = Generator<Problem>;

/** A problem whose sentence starts with the key's name. */
export function problem(path: KeyPath, rest: string): Problem {
  return { path, reason: `${keyLabel(path)} ${rest}`, at: "key" };
}

/** The items of the list at `path` that are not among `declared`. */
export function* undeclared(
  path: KeyPath,
  names: string[],
  declared: string[],
  what: string,
): Problems {
  for (const [index, name] of names.entries()) {
    if (declared.includes(name)) continue;
    const reason = `${keyLabel(path)} names ${JSON.stringify(name)}, which is not ${what}`;
    yield { path: [...path, index], reason: reason + didYouMean(name, declared) };
  }
}

/** The items of the array of tables at `path` whose `key` an earlier item already has. */
export function* repeats(path: KeyPath, key: string, values: (string | undefined)[]): Problems {
  const seen = new Set<string | undefined>();
  for (const [index, value] of values.entries()) {
    if (value !== undefined && seen.has(value)) {
      yield problem([...path, index, key], `must be unique, but ${JSON.stringify(value)} repeats`);
    }
    seen.add(value);
  }
}

export function* exactlyOne<T extends object>(
  path: KeyPath,
  table: T,
  keys: (keyof T & string)[],
): Problems {
  const given = keys.filter((key) => table[key] !== undefined);
  if (given.length === 1) return;
  const found = given.join(" and ") || "none";
  const { reason } = problem(path, `needs exactly one of ${keys.join(", ")}, but has ${found}`);
  yield { path: [...path, ...given.slice(1, 2)], reason, at: "key" };
}
