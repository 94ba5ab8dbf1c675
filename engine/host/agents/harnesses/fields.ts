// Reads fields of a harness's events, which may lack any of them.

import { fieldOf, isObject, type Json } from "../../../../dsl/json.ts";
import { clip } from "../../../base/text/format.ts";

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

/** One line about a tool's input: its command or path, else its JSON. */
export function summarize(input: Value): string {
  const named = ["command", "cmd", "file_path", "filePath", "path", "pattern", "url"]
    .map((key) => textAt(input, key)).find(Boolean);
  const text = named ?? (typeof input === "string" ? input : JSON.stringify(input ?? {}));
  return clip(text.replace(/\s+/g, " "), 200);
}
