// Gives each declared parameter its value: supplied text, its default, or a stand-in.

import { UserError } from "../../errors.ts";
import { type Json, own } from "../../json.ts";
import { quote, quoteAll } from "../../plan/rule_error.ts";
import { List, type Value } from "../../starlark/mod.ts";
import { didYouMean } from "../../suggest.ts";
import type { BoundParam } from "../compilation.ts";
import { ExternalText } from "../external_text.ts";
import { constraintProblem, type Param, type ParamType } from "./param.ts";
import { sampleOf } from "./pattern.ts";

const PARSERS: Record<ParamType, [wanted: string, parse: (text: string) => Json | undefined]> = {
  string: ["a string", (text) => text],
  int: ["a whole number", (text) => numberIf(text, /^[+-]?\d+$/, Number.isSafeInteger)],
  number: [
    "a number",
    (text) => numberIf(text, /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i, Number.isFinite),
  ],
  bool: [
    "true or false",
    (text) => /^([Tt]rue|[Ff]alse)$/.test(text) ? /^t/i.test(text) : undefined,
  ],
  "list<string>": ["a JSON array of strings, or items with commas between", parseList],
};

export function bindParams(
  declared: Param[],
  { params: supplied = {}, standIns = false }: {
    params?: Record<string, string>;
    standIns?: boolean;
  },
): Map<string, BoundParam> {
  const names = declared.map(({ name }) => name);
  const unknown = Object.keys(supplied).find((name) => !names.includes(name));
  if (unknown !== undefined) {
    const hint = didYouMean(unknown, names) ||
      `; the workflow declares ${quoteAll(names) || "none"}`;
    throw new UserError(`unknown parameter ${quote(unknown)}${hint}`);
  }
  const missing = declared.filter(({ name, fallback }) =>
    fallback === undefined && own(supplied, name) === undefined
  );
  if (missing.length > 0 && !standIns) throw new UserError(missing.map(describeMissing).join("\n"));
  return new Map(declared.map((param) => {
    const text = own(supplied, param.name);
    const json = text === undefined ? param.fallback ?? standIn(param) : parse(param, text);
    // A stand-in is external too, so that checking finds what a real launch would be refused for.
    const isExternal = text !== undefined || param.fallback === undefined;
    return [param.name, { json, toValue: () => toValue(json, param.type, isExternal) }];
  }));
}

function describeMissing({ name, type, doc }: Param): string {
  const about = doc ? `${type}: ${doc}` : type;
  const fix = `give it with --param ${name}=VALUE`;
  return `the required parameter ${quote(name)} (${about}) is missing; ${fix}`;
}

function parse(param: Param, text: string): Json {
  const [wanted, parseText] = PARSERS[param.type];
  const value = parseText(text);
  const problem = value === undefined
    ? `must be ${wanted}, not ${quote(text)}`
    : constraintProblem(param, value);
  if (problem) throw new UserError(`the parameter ${quote(param.name)} ${problem}`);
  return value!;
}

function numberIf(
  text: string,
  form: RegExp,
  fits: (value: number) => boolean,
): number | undefined {
  return form.test(text.trim()) && fits(Number(text)) ? Number(text) : undefined;
}

function parseList(text: string): Json | undefined {
  if (!text.trimStart().startsWith("[")) {
    return text.split(",").map((item) => item.trim()).filter(Boolean);
  }
  try {
    const items: Json[] = JSON.parse(text);
    return items.every((item) => typeof item === "string") ? items : undefined;
  } catch {
    return undefined;
  }
}

function standIn(param: Param): Json {
  const { type, choices = [], pattern, min = -Infinity, max = Infinity } = param;
  // 2 suits every whole-number keyword, and 1 is a valid confidence.
  if (type === "int") return Math.min(Math.max(2, Math.ceil(min)), Math.floor(max));
  if (type === "number") return Math.min(Math.max(1, min), max);
  if (type === "bool") return true;
  if (type === "list<string>") return ["example"];
  const candidates = [...choices, "example", ...pattern ? [sampleOf(pattern.regex)] : []];
  return candidates.find((text) => !constraintProblem(param, text)) ?? candidates[0];
}

function toValue(json: Json, type: ParamType, isExternal: boolean): Value {
  if (Array.isArray(json)) return new List(json.map((item) => toValue(item, "string", isExternal)));
  if (typeof json === "string") return isExternal ? ExternalText.of(json) : json;
  return type === "int" ? BigInt(json as number) : json as number | boolean;
}
