// JSON as users wrote it. Plain JavaScript would move keys that look like integers to the front,
// find `constructor` on every object, and round 64-bit ids; these helpers do none of that.

export type Json = null | boolean | number | string | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json;
}

const RAW = JSON as unknown as { rawJSON(text: string): Json; isRawJSON(value: unknown): boolean };
const INDEX_KEY = /^\d+$/;
const NEEDS_CARE = /"\d+"\s*:|[:,[]\s*-?\d{16}/;
const STRING_TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"(\s*:)?/g;

/** `JSON.parse` that keeps the order of keys and every digit of a large integer. */
export function parseJson(text: string): Json {
  const plain = JSON.parse(text);
  if (!NEEDS_CARE.test(text)) return plain;
  const marked = text.replace(
    STRING_TOKEN,
    (token, colon) => colon ? `"_${token.slice(1)}` : token,
  );
  return JSON.parse(marked, (_key, value, context?: { source?: string }) => {
    if (isObject(value)) return objectOf(Object.entries(value).map(([k, v]) => [k.slice(1), v]));
    const rounded = typeof value === "number" && !Number.isSafeInteger(value);
    return rounded && /^-?\d+$/.test(context!.source!) ? RAW.rawJSON(context!.source!) : value;
  });
}

/** Nothing if the text is not JSON. */
export function tryParseJson(text: string): Json | undefined {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

/** TOML and Starlark have big integers, which `JSON.stringify` refuses unless kept as digits. */
export function toJson(value: unknown): Json {
  const json = JSON.stringify([value], (_, v) => typeof v === "bigint" ? RAW.rawJSON(`${v}`) : v);
  return (parseJson(json) as Json[])[0];
}

/** The other way, for writing TOML. */
export function withBigInts(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withBigInts);
  if (isObject(value)) return objectOf(Object.entries(value).map(([k, v]) => [k, withBigInts(v)]));
  return RAW.isRawJSON(value) ? BigInt(JSON.stringify(value)) : value;
}

/** An object whose keys list, and serialise, in the order given. */
export function objectOf<T>(entries: Iterable<readonly [string, T]>): Record<string, T> {
  const map = new Map(entries);
  const object = Object.fromEntries(map);
  if (!map.keys().some((key) => INDEX_KEY.test(key))) return object;
  return new Proxy(object, {
    ownKeys: (target) => [...new Set([...map.keys(), ...Reflect.ownKeys(target)])],
  });
}

/** The value under `key`, never one inherited from the prototype. */
export function own<T>(
  object: Readonly<Record<string, T>> | undefined,
  key: string,
): T | undefined {
  return object && Object.hasOwn(object, key) ? object[key] : undefined;
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value) &&
    !RAW.isRawJSON(value);
}

/** A field of a value that may not be an object at all. */
export function fieldOf(value: Json | undefined, key: string): Json | undefined {
  return isObject(value) ? own(value, key) : undefined;
}

/** A number, or the nearest one to an integer that `parseJson` kept whole. */
export function numberOf(value: Json | undefined): number | undefined {
  if (typeof value === "number") return value;
  return RAW.isRawJSON(value) ? Number(JSON.stringify(value)) : undefined;
}

/** The object without its undefined keys. */
export function defined(object: Record<string, Json | undefined>): JsonObject {
  const kept: JsonObject = {};
  for (const key in object) if (object[key] !== undefined) kept[key] = object[key];
  return kept;
}

/** Just these fields of an object. */
export function pick<T, K extends keyof T>(object: T, keys: readonly K[]): Pick<T, K> {
  return Object.fromEntries(keys.map((key) => [key, object[key]])) as Pick<T, K>;
}
