import { UserError } from "../../errors.ts";
import { didYouMean } from "../../suggest.ts";
import { allocate, BYTES, spend } from "../meter.ts";
import { Dict } from "../values/dict.ts";
import { brief } from "../values/render.ts";
import { List } from "../values/sequences.ts";
import { HostValue, typeName, type Value } from "../values/value.ts";
import { DICT_METHODS } from "./dict_methods.ts";
import { LIST_METHODS } from "./list_methods.ts";
import { type Methods, Native } from "./native.ts";
import { STRING_METHODS } from "./string_methods.ts";

function methodTable(value: Value): Methods<never> {
  if (typeof value === "string") return STRING_METHODS;
  return value instanceof List ? LIST_METHODS : value instanceof Dict ? DICT_METHODS : {};
}

export function findAttribute(value: Value, name: string): Value | undefined {
  if (value instanceof HostValue) return value.attribute(name);
  const methods = methodTable(value);
  if (!Object.hasOwn(methods, name)) return undefined;
  allocate(BYTES.item * 2);
  spend(1.5);
  return new Native(name, methods[name], value as never);
}

export function getAttribute(value: Value, name: string): Value {
  const found = findAttribute(value, name);
  if (found !== undefined) return found;
  const advice = value instanceof Dict && value.get(name) !== undefined
    ? `; to read the key, write [${brief(name)}]`
    : didYouMean(name, attributeNames(value));
  throw new UserError(`${typeName(value)} has no attribute ${brief(name)}${advice}`);
}

export function attributeNames(value: Value): string[] {
  const names = value instanceof HostValue
    ? value.attributeNames()
    : Object.keys(methodTable(value));
  return names.toSorted();
}
