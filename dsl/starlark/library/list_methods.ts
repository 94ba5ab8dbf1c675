import { COST, reserveItems, spend } from "../meter.ts";
import { equal } from "../values/compare.ts";
import { bound, position } from "../values/indexing.ts";
import { brief } from "../values/render.ts";
import { iterable, type List } from "../values/sequences.ts";
import type { Value } from "../values/value.ts";
import { ArgumentError, asInt, type Methods, procedure } from "./native.ts";

export const LIST_METHODS: Methods<List> = {
  append: ["x", procedure((list, [x]) => list.append(x))],
  clear: ["", (list) => {
    list.checkMutable();
    list.items.length = 0;
    return null;
  }],
  extend: ["x", procedure((list, [x]) => list.extend(iterable(x).elements()))],
  index: ["x, start?, end?", (list, [x, start, end]) => BigInt(find(list, x, start, end))],
  insert: ["index, x", (list, [index, x]) => {
    reserveItems(1);
    splice(list, bound(asInt(index, "index"), list.size, 0), 0, x);
    return null;
  }],
  pop: ["index?", (list, [index = -1n]) => splice(list, position(index, list.size, "list"), 1)],
  remove: ["x", procedure((list, [x]) => splice(list, find(list, x), 1))],
};

function find({ items, size }: List, value: Value, start?: Value, end?: Value): number {
  for (let at = bound(start, size, 0), stop = bound(end, size, size); at < stop; at++) {
    if (equal(items[at], value)) return at;
  }
  throw new ArgumentError(`${brief(value)} is not in the list`);
}

function splice(list: List, at: number, removals: number, ...additions: Value[]): Value {
  list.checkMutable();
  spend((list.size - at) * COST.itemCopy);
  return list.items.splice(at, removals, ...additions)[0] ?? null;
}
