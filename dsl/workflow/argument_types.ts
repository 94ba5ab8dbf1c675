// The types that keywords take. Each converts a Starlark value, or says why it cannot.

import { explained, UserError } from "../errors.ts";
import { parseDuration } from "../duration.ts";
import { quote } from "../plan/rule_error.ts";
import { notOneOf } from "../plan/table.ts";
import { Dict, List, Tuple, typeName, type Value } from "../starlark/mod.ts";
import { ExternalText, FORMATTED } from "./external_text.ts";
import { ConditionValue, FieldValue, SettingValue, TaskValue } from "./values.ts";

export interface Type<T> {
  /** As the reference and errors show it. */
  name: string;
  /** Gives `undefined` for a value of another type; throws for a bad value of this one. */
  convert(value: Value): T | undefined;
}

/** Converts the value. An error's message continues a sentence that starts with the keyword. */
export function convert<T>(type: Type<T>, value: Value, verb = "must be"): T {
  const converted = type.convert(value);
  if (converted !== undefined) return converted;
  if (value instanceof ExternalText) {
    throw new UserError(
      "cannot take external text: a supplied parameter may only go in a prompt or a skill's " +
        'args. A command reads it from the "params" input',
    );
  }
  const hint = typeName(value) === "optional" ? "; optional() is valid only in depends_on" : "";
  const actual = typeof value === "string" ? `the string ${quote(value)}` : typeName(value);
  throw new UserError(`${verb} ${type.name}, not ${actual}${hint}`);
}

export const text: Type<string> = {
  name: "string",
  convert: (value) => typeof value === "string" ? value : undefined,
};

export const flag: Type<boolean> = {
  name: "bool",
  convert: (value) => typeof value === "boolean" ? value : undefined,
};

export const integer: Type<number> = {
  name: "int",
  convert(value) {
    if (typeof value !== "bigint") return undefined;
    if (BigInt.asIntN(32, value) === value) return Number(value);
    throw new UserError("does not fit in a signed 32-bit integer");
  },
};

export const number: Type<number> = {
  name: "number",
  convert: (value) => ["bigint", "number"].includes(typeof value) ? Number(value) : undefined,
};

export const duration: Type<number> = {
  name: 'duration, such as "90s"',
  convert: (value) =>
    typeof value === "string" ? explained("is invalid", () => parseDuration(value)) : undefined,
};

/** A string in which any external text ends up fenced. */
export const promptText: Type<string> = {
  name: "string",
  convert(value) {
    if (!(value instanceof ExternalText)) return text.convert(value);
    if (value.formatted) throw new UserError(FORMATTED);
    return value.fenced();
  },
};

export function oneOf<T extends string>(words: readonly T[]): Type<T> {
  return {
    name: words.map(quote).join(" or "),
    convert(value) {
      if (typeof value !== "string") return undefined;
      if (words.includes(value as T)) return value as T;
      throw new UserError(notOneOf(value, words));
    },
  };
}

export function instance<T>(name: string, type: abstract new (...args: never[]) => T): Type<T> {
  return { name, convert: (value) => value instanceof type ? value : undefined };
}

export function mapped<A, B>(type: Type<A>, change: (value: A) => B): Type<B> {
  return {
    name: type.name,
    convert(value) {
      const converted = type.convert(value);
      return converted === undefined ? undefined : change(converted);
    },
  };
}

export function either<A, B>(a: Type<A>, b: Type<B>, name = `${a.name} or ${b.name}`): Type<A | B> {
  return { name, convert: (value) => a.convert(value) ?? b.convert(value) };
}

export function listOf<T>(item: Type<T>): Type<T[]> {
  return {
    name: `list of ${item.name}`,
    convert: (value) =>
      value instanceof List || value instanceof Tuple
        ? value.items.map((each) => convert(item, each, "must hold only"))
        : undefined,
  };
}

/** A dict with string keys, as entries in written order. */
export function dictOf<T>(item: Type<T>): Type<[string, T][]> {
  return {
    name: `dict of ${item.name}`,
    convert: (value) =>
      value instanceof Dict
        ? value.entries().map(([key, each]): [string, T] => {
          const name = convert(text, key, "must have keys of type");
          return [name, convert(item, each, `must map ${quote(name)} to`)];
        })
        : undefined,
  };
}

/** One value, or a list of them. */
export function some<T>(item: Type<T>): Type<T[]> {
  return either(mapped(item, (one) => [one]), listOf(item), `${item.name} or list`);
}

export const none: Type<false> = {
  name: "None",
  convert: (value) => value === null ? false : undefined,
};

/** A task, or its name. */
export const task: Type<TaskValue | string> = either(instance("task", TaskValue), text, "task");
export const taskName: Type<string> = mapped(task, (t) => typeof t === "string" ? t : t.task.name);
export const field: Type<FieldValue> = instance("task.field", FieldValue);
export const condition: Type<ConditionValue> = either(
  instance("", ConditionValue),
  mapped(field, (bare) => new ConditionValue(bare)),
  "task.field",
);

/** What one of the named constructors made. */
export function madeBy<T>(...constructors: string[]): Type<T> {
  return {
    name: constructors.map((name) => `${name}()`).join(" or "),
    convert: (value) =>
      value instanceof SettingValue && constructors.includes(value.type)
        ? value.setting
        : undefined,
  };
}

/** Takes an older spelling too, which the type's name leaves out. */
export function formerly<A, B>(current: Type<A>, older: Type<B>): Type<A | B> {
  return either(current, older, current.name);
}
