import { reserveItems, spend } from "../meter.ts";
import { Dict } from "../values/dict.ts";
import { missingKey } from "../values/indexing.ts";
import { Collection, elementsOf, List, Tuple } from "../values/sequences.ts";
import { typeName, type Value } from "../values/value.ts";
import { ArgumentError, type Arguments, type Methods, procedure } from "./native.ts";

export const DICT_METHODS: Methods<Dict> = {
  clear: ["", procedure((dict) => dict.clear())],
  get: ["key, default?", (dict, [key, fallback = null]) => {
    const value = dict.get(key);
    return value === undefined ? fallback : value;
  }],
  items: ["", (dict) => new List(dict.entries().map(([key, value]) => pair(key, value)))],
  keys: ["", (dict) => new List(dict.keys())],
  pop: ["key, default?", (dict, [key, fallback]) => {
    const value = dict.delete(key);
    if (value === undefined && fallback === undefined) throw missingKey(dict, key);
    return value === undefined ? fallback : value;
  }],
  popitem: ["", (dict) => {
    const entry = dict.shift();
    if (!entry) throw new ArgumentError("the dict is empty");
    return pair(...entry);
  }],
  setdefault: ["key, default?", (dict, [key, fallback = null]) => {
    const value = dict.get(key);
    if (value !== undefined) return value;
    dict.set(key, fallback);
    return fallback;
  }],
  update: ["/pairs?, **entries", procedure(fill)],
  values: ["", (dict) => new List(dict.entries().map(([, value]) => value))],
};

export function pair(first: Value, second: Value): Tuple {
  reserveItems(2);
  spend(1);
  return new Tuple([first, second]);
}

/** Adds what `dict(...)` and `.update(...)` take: a dict or pairs, then keywords. */
export function fill(dict: Dict, [pairs, keywords]: Arguments): Dict {
  dict.checkMutable();
  if (pairs instanceof Dict) dict.update(pairs);
  else if (pairs !== undefined) {
    for (const [index, item] of elementsOf(pairs).entries()) {
      if (!(item instanceof Collection) || item.size !== 2) {
        const length = item instanceof Collection ? ` of length ${item.size}` : "";
        throw new ArgumentError(`element ${index} must be a pair, got ${typeName(item)}${length}`);
      }
      const [key, value] = item.elements();
      dict.set(key, value);
    }
  }
  dict.update(keywords as Dict);
  return dict;
}
