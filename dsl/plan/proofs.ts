// What a field's declared type guarantees about its values. What cannot be proved is refused.

import { fieldOf, isObject, type Json, type JsonObject, own } from "../json.ts";
import type { FieldType } from "./types.ts";

/** Far beyond any real schema, and well within the stack. */
const MAX_DEPTH = 200;

export function isNumeric(type: FieldType): boolean {
  return isOfType(type, ["integer", "number"], ["integer", "number"]);
}

export function isObjectType(type: FieldType): boolean {
  return isOfType(type, ["object"], ["object"]);
}

export function isListType(type: FieldType): boolean {
  return isOfType(type, ["list", "links"], ["array"]);
}

/** Whether it is a list whose items can be fan-out keys. A plain list is checked when it runs. */
export function isKeyList(type: FieldType): boolean {
  const root = asSchema(type);
  if (root === undefined || !isListType(type)) return isListType(type);
  const areKeys = hasType(["string", "integer"]);
  return proves(root, root, (node) => {
    const lists = literals(node);
    if (lists) return lists.every((list) => Array.isArray(list) && areKeys({ enum: list }));
    const prefix = own(node, "prefixItems");
    const fixed = Array.isArray(prefix) ? prefix : [];
    const closed = Number(own(node, "maxItems") ?? Infinity) <= fixed.length;
    const rest = own(node, "items") ?? !closed;
    return [...fixed, rest].every((item) => proves(root, item, areKeys));
  });
}

/** Every value the type allows, if it lists them. */
export function listedValues(type: FieldType): Json[] | undefined {
  if (Array.isArray(type)) return type;
  if (type === "boolean") return [true, false];
  const root = asSchema(type);
  return root === undefined ? undefined : fold<Json[] | undefined>(root, root, {
    unknown: undefined,
    nothing: [],
    leaf: (node) => literals(node) ?? (own(node, "type") === "boolean" ? [true, false] : undefined),
    both: (a, b) => a && b ? [...new Set(a).intersection(new Set(b))] : a ?? b,
    either: (a, b) => a && b && [...new Set([...a, ...b])],
  });
}

function isOfType(type: FieldType, names: string[], jsonTypes: string[]): boolean {
  const root = asSchema(type);
  if (root !== undefined) return proves(root, root, hasType(jsonTypes));
  return typeof type === "string" && names.includes(type);
}

function asSchema(type: FieldType): Json | undefined {
  return typeof type === "object" && "schema" in type ? JSON.parse(type.schema) : undefined;
}

function hasType(allowed: string[]): (node: JsonObject) => boolean {
  const within = (types?: Json[]) => types?.every((t) => allowed.includes(t as string)) ?? false;
  return (node) =>
    within([own(node, "type") ?? null].flat()) || within(literals(node)?.map(jsonTypeName));
}

function jsonTypeName(value: Json): string {
  if (value === null) return "null";
  return Array.isArray(value) ? "array" : Number.isInteger(value) ? "integer" : typeof value;
}

function literals(node: JsonObject): Json[] | undefined {
  if (Object.hasOwn(node, "const")) return [node.const];
  return Array.isArray(node.enum) ? node.enum : undefined;
}

function proves(root: Json, start: Json, leaf: (node: JsonObject) => boolean): boolean {
  return fold(root, start, {
    unknown: false,
    nothing: true,
    leaf,
    both: (a, b) => a || b,
    either: (a, b) => a && b,
  });
}

/** How facts combine: a value meets `both` of two constraints, or `either` of two branches. */
interface Facts<T> {
  unknown: T;
  nothing: T;
  leaf(node: JsonObject): T;
  both(a: T, b: T): T;
  either(a: T, b: T): T;
}

function fold<T>(root: Json, start: Json, facts: Facts<T>): T {
  const known = new Map<Json, T>();
  function visit(node: Json | undefined, depth: number): T {
    if (node === false) return facts.nothing;
    if (!isObject(node) || depth > MAX_DEPTH) return facts.unknown;
    if (known.has(node)) return known.get(node)!;
    // A reference back to a node still being visited proves nothing.
    known.set(node, facts.unknown);
    const branches = (key: string) =>
      Array.isArray(node[key]) ? node[key].map((branch) => visit(branch, depth + 1)) : undefined;
    const alternatives = ["anyOf", "oneOf"]
      .map((key) => branches(key)?.reduce(facts.either, facts.nothing) ?? facts.unknown);
    const referred = visit(resolveRef(root, node.$ref), depth + 1);
    const fact = [referred, ...branches("allOf") ?? [], ...alternatives]
      .reduce(facts.both, facts.leaf(node));
    known.set(node, fact);
    return fact;
  }
  return visit(start, 0);
}

export function resolveRef(root: Json, ref: Json | undefined): Json | undefined {
  if (typeof ref !== "string" || !/^#(\/|$)/.test(ref)) return undefined;
  return ref.split("/").slice(1).reduce<Json | undefined>((node, step) => {
    const key = unescape(step).replaceAll("~1", "/").replaceAll("~0", "~");
    return Array.isArray(node) ? node[Number(key)] : fieldOf(node, key);
  }, root);
}
