import { UserError } from "../../errors.ts";
import { reserveItems, spend } from "../meter.ts";
import { Call, Callable, NO_KEYWORDS } from "../values/call.ts";
import { compare } from "../values/compare.ts";
import { Dict } from "../values/dict.ts";
import { chargeInt, isNumber } from "../values/numbers.ts";
import { Writer } from "../values/render.ts";
import {
  Collection,
  copyElements,
  iterable,
  List,
  loop,
  Range,
  Tuple,
} from "../values/sequences.ts";
import { charactersOf } from "../values/text.ts";
import { HostValue, truth, typeName, type Value } from "../values/value.ts";
import { attributeNames, findAttribute, getAttribute } from "./attributes.ts";
import { character, codePoint, float, hash, int } from "./conversions.ts";
import { fill, pair } from "./dict_methods.ts";
import {
  ArgumentError,
  type Arguments,
  asBool,
  asInt,
  asString,
  type Methods,
  Native,
  wrongType,
} from "./native.ts";

const LONGEST_FAILURE = 4096;

const FUNCTIONS: Methods<null> = {
  abs: ["x", (_, [x]) => {
    if (!isNumber(x)) throw wrongType("x", "a number", x);
    return typeof x === "number" ? Math.abs(x) : chargeInt(x < 0n ? -x : x);
  }],
  all: ["x", (_, [x]) => loop(iterable(x), (item) => truth(item) ? undefined : false) ?? true],
  any: ["x", (_, [x]) => loop(iterable(x), (item) => truth(item) || undefined) ?? false],
  bool: ["x?", (_, [x = false]) => truth(x)],
  chr: ["i", (_, [i]) => character(asInt(i, "i"))],
  dict: ["/pairs?, **entries", (_, args) => fill(new Dict(), args)],
  dir: ["x", (_, [x]) => {
    const names = attributeNames(x);
    reserveItems(names.length);
    spend(names.length);
    return new List(names);
  }],
  enumerate: ["x, start?", (_, [x, start = 0n]) => {
    let index = asInt(start, "start");
    return new List(copyElements(x).map((item) => pair(chargeInt(index++), item)));
  }],
  fail: ["*args, sep?", (_, [args, sep = " "]) => fail(args as Tuple, asString(sep, "sep"))],
  float: ["x?", (_, [x = 0]) => float(x)],
  getattr: ["x, name, default?", (_, [x, name, fallback]) => {
    if (fallback === undefined) return getAttribute(x, asString(name, "name"));
    const found = probe(x, asString(name, "name"));
    return found === undefined ? fallback : found;
  }],
  hasattr: ["x, name", (_, [x, name]) => probe(x, asString(name, "name")) !== undefined],
  hash: ["x", (_, [x]) => hash(asString(x, "x"))],
  int: ["x?, base?", (_, [x = 0n, base]) => int(x, base)],
  len: ["x", (_, [x]) => length(x)],
  list: ["x?", (_, [x]) => new List(x === undefined ? [] : copyElements(x))],
  max: ["*args, key?", (_, args, call) => extreme(1, args, call)],
  min: ["*args, key?", (_, args, call) => extreme(-1, args, call)],
  ord: ["s", (_, [s]) => codePoint(asString(s, "s"))],
  range: ["/start, /stop?, /step?", (_, args) => range(args)],
  repr: ["x", (_, [x]) => new Writer().repr(x).value()],
  reversed: ["x", (_, [x]) => new List(copyElements(x).reverse())],
  sorted: ["x, key?, reverse?", (_, args, call) => sorted(args, call)],
  str: ["x?", (_, [x = ""]) => typeof x === "string" ? x : new Writer().str(x).value()],
  tuple: ["x?", (_, [x]) => new Tuple(x === undefined ? [] : copyElements(x))],
  type: ["x", (_, [x]) => typeName(x)],
  zip: ["*args", (_, [args]) => zip((args as Tuple).items.map(iterable))],
};

/** The built-in functions. */
export const UNIVERSE: ReadonlyMap<string, Value> = new Map(
  Object.entries(FUNCTIONS).map(([name, definition]) => [name, new Native(name, definition, null)]),
);

/** Advice for names that people expect from other dialects and from Python. */
export const ABSENT: ReadonlyMap<string, string> = new Map(Object.entries({
  print: "nothing can be printed here; fail(value) stops and shows a value",
  struct: "use a dict",
  set: "use a dict's keys",
  json: "there is no json module",
  open: "a program cannot open files",
  sum: "add the items in a for loop",
  map: "use a list comprehension",
  filter: "use a list comprehension",
  isinstance: 'compare type(x) with a name such as "string"',
  null: "write None",
  nil: "write None",
}));

/** A host value may refuse an attribute with an error of its own, which here means "absent". */
function probe(value: Value, name: string): Value | undefined {
  if (value instanceof HostValue && !value.attributeNames().includes(name)) return undefined;
  return findAttribute(value, name);
}

function fail({ items }: Tuple, separator: string): never {
  const out = new Writer(LONGEST_FAILURE);
  items.forEach((item, index) => out.write(index > 0 ? separator : "").str(item));
  throw new UserError(`fail: ${out.text().slice(0, LONGEST_FAILURE)}`);
}

function length(value: Value): bigint {
  if (typeof value === "string") return BigInt(charactersOf(value).length);
  if (value instanceof Range) return value.length;
  if (value instanceof Collection) return BigInt(value.size);
  if (value instanceof HostValue && value.textLength) return BigInt(value.textLength());
  throw new ArgumentError(`${typeName(value)} has no length`);
}

function range(args: Arguments): Range {
  const [first, stop, step = 1n] = args.map((arg) => asInt(arg, "each argument"));
  if (step === 0n) throw new ArgumentError("the step cannot be zero");
  return stop === undefined ? new Range(0n, first, 1n) : new Range(first, stop, step);
}

function keyFunction(key: Value | undefined, { site }: Call): (item: Value) => Value {
  if (key === undefined || key === null) return (item) => item;
  if (!(key instanceof Callable)) throw wrongType("key", "a function", key);
  return (item) => {
    spend(1);
    return key.call(new Call([item], NO_KEYWORDS, site));
  };
}

function extreme(sign: number, [args, key]: Arguments, call: Call): Value {
  const { items } = args as Tuple;
  const rankOf = keyFunction(key, call);
  let best: { item: Value; rank: Value } | undefined;
  loop(iterable(items.length === 1 ? items[0] : args), (item) => {
    const rank = rankOf(item);
    if (!best || sign * compare(rank, best.rank) > 0) best = { item, rank };
  });
  if (!best) throw new ArgumentError("expected at least one item");
  return best.item;
}

function sorted([x, key, reverse = false]: Arguments, call: Call): List {
  const sign = asBool(reverse, "reverse") ? -1 : 1;
  const items = copyElements(x);
  reserveItems(items.length);
  const ranks = items.map(keyFunction(key, call));
  const order = items.map((_, i) => i).sort((i, j) => sign * compare(ranks[i], ranks[j]));
  return new List(order.map((i) => items[i]));
}

function zip(collections: Collection[]): List {
  const count = collections.reduce((least, { size }) => Math.min(least, size), Infinity);
  const rows = new List();
  const columns = collections.map((each) => each instanceof Range ? each : each.elements());
  for (let i = 0; i < count && columns.length > 0; i++) {
    reserveItems(columns.length);
    spend(1 + columns.length);
    rows.append(new Tuple(columns.map((c) => c instanceof Range ? c.at(BigInt(i)) : c[i])));
  }
  return rows;
}
