// A row of the constructor table, and the one binder that applies it to a call.

import { UserError } from "../errors.ts";
import { quote, quoteAll } from "../plan/rule_error.ts";
import type { Call, Value } from "../starlark/mod.ts";
import { didYouMean } from "../suggest.ts";
import { convert, type Type } from "./argument_types.ts";
import type { Compilation } from "./compilation.ts";

export interface Keyword<T> {
  type: Type<NonNullable<T>>;
  doc: string;
  required: boolean;
  fallback?: T;
  /** Set on an older spelling: what to write in its place. */
  replacedBy?: string;
}

export type Keywords = Record<string, Keyword<unknown>>;
export type Arguments<K> = { [Name in keyof K]: K[Name] extends Keyword<infer T> ? T : never };

export interface Constructor<K extends Keywords = Keywords> {
  name: string;
  doc: string;
  /** Absent from playbooks. */
  scored?: boolean;
  /** The module to load it from, if it is not predeclared. */
  module?: string;
  /** The one keyword that may be given by position. */
  positional?: string;
  keywords: K;
  build(args: Arguments<K>, call: Call, compilation: Compilation): Value;
}

export function define<K extends Keywords>(constructor: Constructor<K>): Constructor {
  return constructor as unknown as Constructor;
}

export function required<T extends NonNullable<unknown>>(type: Type<T>, doc: string): Keyword<T> {
  return { type, doc, required: true };
}

export function optional<T extends NonNullable<unknown>>(
  type: Type<T>,
  doc: string,
): Keyword<T | undefined> {
  return { type, doc, required: false };
}

export function preset<T extends NonNullable<unknown>>(
  type: Type<T>,
  fallback: NoInfer<T>,
  doc: string,
): Keyword<T> {
  return { type, doc, required: false, fallback };
}

/** A keyword that older packs use. It works as it did, with a warning. */
export function older<T extends NonNullable<unknown>>(
  type: Type<T>,
  replacedBy: string,
): Keyword<T | undefined> {
  return { type, doc: `Older spelling of \`${replacedBy}\`.`, required: false, replacedBy };
}

export function invoke(constructor: Constructor, call: Call, compilation: Compilation): Value {
  checkShape(constructor, call);
  const args: Record<string, unknown> = {};
  for (const name in constructor.keywords) {
    args[name] = argument(constructor, call, name);
    compilation.meter(args[name]);
    const { replacedBy } = constructor.keywords[name];
    if (replacedBy && args[name] !== undefined) {
      compilation.warn(call.keywordSite(name), `${name} is an older spelling; write ${replacedBy}`);
    }
  }
  return constructor.build(args as Arguments<Keywords>, call, compilation);
}

function checkShape({ name, keywords, positional }: Constructor, call: Call): void {
  const allowed = positional ? 1 : 0;
  if (call.positional.length > allowed) {
    const takes = positional ? "one positional argument" : "keyword arguments only";
    const first = Object.keys(keywords)[allowed];
    const example = first ? `; write them like ${first} = ...` : "";
    throw call.valueSite(allowed).error(`${name}() takes ${takes}${example}`);
  }
  for (const given of call.named.keys()) {
    if (given === positional && call.positional.length > 0) {
      throw call.keywordSite(given).error(`${name}() got ${quote(given)} twice`);
    }
    if (Object.hasOwn(keywords, given)) continue;
    const known = Object.keys(keywords).filter((key) => !keywords[key].replacedBy);
    const hint = didYouMean(given, Object.keys(keywords)) ||
      `; it takes ${quoteAll(known) || "none"}`;
    throw call.keywordSite(given).error(`${name}() has no argument ${quote(given)}${hint}`);
  }
}

function argument(constructor: Constructor, call: Call, name: string): unknown {
  const keyword = constructor.keywords[name];
  const byPosition = name === constructor.positional && call.positional.length > 0;
  const value = byPosition ? call.positional[0] : call.named.get(name);
  // None stands for "not given", so that a helper function can pass its own defaults along.
  if ((value === undefined || value === null) && !keyword.required) return keyword.fallback;
  if (value === undefined) {
    throw call.site.error(`${constructor.name}() is missing the argument ${quote(name)}`);
  }
  try {
    return convert(keyword.type, value);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const site = call.valueSite(byPosition ? 0 : name);
    throw site.error(`${constructor.name}(): ${name} ${error.message}`);
  }
}

/** Runs `read`, reporting its failure at the value of `keyword`. */
export function at<T>(call: Call, keyword: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw call.valueSite(call.named.has(keyword) ? keyword : 0).blame(error);
  }
}
