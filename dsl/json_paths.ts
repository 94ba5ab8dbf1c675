// Reads other programs' JSON by dotted paths. Any field may be missing, or of another type.

import { fieldOf, isObject, type Json } from "./json.ts";

type Value = Json | undefined;

export function at(value: Value, path: string): Value {
  return path.split(".").reduce(fieldOf, value);
}

export function textAt(value: Value, path: string): string | undefined {
  const found = at(value, path);
  return typeof found === "string" ? found : undefined;
}

/** A count or a cost: never negative, never infinite. */
export function amountAt(value: Value, path: string): number | undefined {
  const found = at(value, path);
  return typeof found === "number" && found >= 0 && Number.isFinite(found) ? found : undefined;
}

export function listAt(value: Value, path: string): Json[] {
  const found = at(value, path);
  return Array.isArray(found) ? found : [];
}

export function entriesAt(value: Value, path: string): [string, Json][] {
  const found = at(value, path);
  return isObject(found) ? Object.entries(found) : [];
}
