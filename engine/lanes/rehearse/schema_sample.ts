// Makes up a value for a JSON Schema. It is likely to fit, and the caller checks that it does.

import { fieldOf, isObject, type Json, type JsonObject, objectOf } from "../../../dsl/json.ts";
import { listAt } from "../../../dsl/json_paths.ts";
import { resolveRef } from "../../../dsl/plan/proofs.ts";
import { sampleMatch } from "../../../dsl/workflow/params/pattern.ts";

/** Below this depth lists get no more items than they must have, which ends a recursive schema. */
const FULL_DEPTH = 3;
const MAX_NODES = 5000;
const MAX_LENGTH = 4096;

const FORMATS = new Map([
  ["uri", "https://example.com/"],
  ["email", "someone@example.com"],
  ["date", "2000-01-01"],
  ["date-time", "2000-01-01T00:00:00Z"],
  ["uuid", "00000000-0000-4000-8000-000000000000"],
]);

interface Place {
  root: Json;
  /** Picks among alternatives, and makes the items of a list differ. */
  variant: number;
  depth: number;
  budget: { nodes: number };
}

/** Each `variant` takes other alternatives. A list at the top has `minItems` items if it may. */
export function sampleSchema(root: Json, variant: number, minItems = 1): Json {
  return sample(root, { root, variant, depth: 0, budget: { nodes: MAX_NODES } }, minItems);
}

function sample(node: Json | undefined, outer: Place, minItems?: number): Json {
  if (outer.depth > 50 || outer.budget.nodes-- < 0) return null;
  const place = { ...outer, depth: outer.depth + 1 };
  const schema = flatten(node, place);
  if (Object.hasOwn(schema, "const")) return schema.const;
  if (Array.isArray(schema.enum)) return pick(schema.enum, place) ?? null;
  const example = listAt(schema, "examples")[place.variant];
  if (example !== undefined) return example;
  switch (pick([schema.type ?? impliedType(schema)].flat(), place)) {
    case "object":
      return sampleObject(schema, place);
    case "array":
      return sampleList(schema, place, minItems ?? Number(place.depth <= FULL_DEPTH));
    case "integer":
      return sampleNumber({ multipleOf: 1, ...schema }, place);
    case "number":
      return sampleNumber(schema, place);
    case "boolean":
      return place.variant % 2 === 0;
    case "null":
      return null;
    default:
      return sampleString(schema, place);
  }
}

/** One schema in place of its reference, its `allOf` and one of its alternatives. */
function flatten(node: Json | undefined, place: Place, seen = new Set<Json>()): JsonObject {
  if (!isObject(node) || seen.has(node)) return {};
  seen.add(node);
  return [
    resolveRef(place.root, node.$ref),
    ...listAt(node, "allOf"),
    pick(listAt(node, "anyOf"), place),
    pick(listAt(node, "oneOf"), place),
    ...place.variant % 2 === 1 ? [node.if, node.then] : [],
  ].map((part) => flatten(part, place, seen)).reduce(merge, node);
}

function merge(a: JsonObject, b: JsonObject): JsonObject {
  const merged = { ...b, ...a };
  if (a.required && b.required) merged.required = [a.required, b.required].flat();
  if (isObject(a.properties) && isObject(b.properties)) {
    const both = (key: string) => [a, b].map((side) => fieldOf(side.properties, key) ?? true);
    const keys = Object.keys({ ...a.properties, ...b.properties });
    merged.properties = objectOf(keys.map((key) => [key, { allOf: both(key) }]));
  }
  return merged;
}

function impliedType(schema: JsonObject): string {
  if (schema.properties ?? schema.required) return "object";
  if (schema.items ?? schema.prefixItems) return "array";
  return (schema.minimum ?? schema.maximum) === undefined ? "string" : "number";
}

function sampleObject(schema: JsonObject, place: Place): Json {
  const keys = new Set(listAt(schema, "required").map(String));
  const spare = Object.keys(schema.properties ?? {});
  while (keys.size < Math.min(Number(schema.minProperties ?? 0), MAX_LENGTH)) {
    keys.add(spare.shift() ?? `key_${keys.size + 1}`);
  }
  return objectOf([...keys].map((key) => [
    key,
    sample(fieldOf(schema.properties, key) ?? schema.additionalProperties, place),
  ]));
}

function sampleList(schema: JsonObject, place: Place, wanted: number): Json {
  const prefix = listAt(schema, "prefixItems");
  const least = Math.max(wanted, prefix.length, Number(schema.minItems ?? 0));
  const most = schema.items === false ? prefix.length : Number(schema.maxItems ?? MAX_LENGTH);
  const item = { allOf: [schema.contains ?? true, schema.items ?? true] };
  return Array.from(
    { length: Math.min(least, most, MAX_LENGTH) },
    (_, index) => sample(prefix[index] ?? item, { ...place, variant: place.variant + index }),
  );
}

function sampleNumber(schema: JsonObject, { variant }: Place): number {
  const low = Number(schema.minimum ?? schema.exclusiveMinimum ?? -Infinity);
  const high = Number(schema.maximum ?? schema.exclusiveMaximum ?? Infinity);
  const step = Number(schema.multipleOf ?? Math.min(1, (high - low) / 2));
  if (step <= 0) return low;
  const first = "minimum" in schema ? Math.ceil(low / step) : Math.floor(low / step) + 1;
  const last = "maximum" in schema ? Math.floor(high / step) : Math.ceil(high / step) - 1;
  const start = Math.min(Math.max(1, first), last);
  return step * (start + variant <= last ? start + variant : Math.max(first, last - variant));
}

function sampleString(schema: JsonObject, { variant }: Place): string {
  const text = typeof schema.pattern === "string"
    ? sampleMatch(new RegExp(schema.pattern, "u"))
    : FORMATS.get(String(schema.format)) ?? `text_${variant + 1}`;
  const least = Math.min(Number(schema.minLength ?? 0), MAX_LENGTH);
  const padded = text.padEnd(least, text.at(-1) ?? "a");
  return padded.slice(Math.max(0, padded.length - Number(schema.maxLength ?? Infinity)));
}

function pick(alternatives: Json[], { variant }: Place): Json | undefined {
  return alternatives[variant % alternatives.length];
}
