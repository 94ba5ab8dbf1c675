// Gives each declared parameter its value: supplied text, its default, or a stand-in.

import { failedTo, UserError } from "../../errors.ts";
import { isObject, type Json, own, tryParseJson } from "../../json.ts";
import { paramFilePath } from "../../plan/queries.ts";
import { quote, quoteAll } from "../../plan/rule_error.ts";
import { compileSchema } from "../../plan/schema.ts";
import { List, type Value } from "../../starlark/mod.ts";
import { didYouMean } from "../../suggest.ts";
import type { BoundParam } from "../compilation.ts";
import { ExternalText } from "../external_text.ts";
import { BindingValue } from "../values.ts";
import { constraintProblem, type Param, type ParamType } from "./param.ts";
import { sampleMatch } from "./pattern.ts";

export interface FileFacts {
  size: number;
  /** `sha256:` and the hex. */
  digest: string;
  media_type: string;
}

interface Given {
  params?: Record<string, string>;
  standIns?: boolean;
  describeFile?(name: string, value: string, maxBytes: number): FileFacts;
}

const PARSERS: Record<
  Exclude<ParamType, "file">,
  [wanted: string, parse: (text: string) => Json | undefined]
> = {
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
  json: ["a JSON object or array", (text) => {
    const value = tryParseJson(text);
    return isObject(value) || Array.isArray(value) ? value : undefined;
  }],
};

export function bindParams(
  declared: Param[],
  { params: supplied = {}, standIns = false, describeFile }: Given,
): Map<string, BoundParam> {
  const names = declared.map(({ name }) => name);
  const unknown = Object.keys(supplied).find((name) => !names.includes(name));
  if (unknown !== undefined) {
    const hint = didYouMean(unknown, names) ||
      `; the workflow declares ${quoteAll(names) || "none"}`;
    throw new UserError(`unknown parameter ${quote(unknown)}${hint}`);
  }
  const missing = declared.filter(({ name, required }) =>
    required && own(supplied, name) === undefined
  );
  if (missing.length > 0 && !standIns) throw new UserError(missing.map(describeMissing).join("\n"));
  const problems = declared.flatMap((param) => {
    const text = own(supplied, param.name);
    return text === undefined || param.type === "file" ? [] : problemWith(param, text) ?? [];
  });
  if (problems.length > 0) throw new UserError(problems.join("\n"));
  const bound = new Map(declared.map((param): [string, BoundParam] => {
    const { name, type, required } = param;
    const text = own(supplied, name);
    if (type === "file") return [name, bindFile(param, text, describeFile)];
    const json = text === undefined ? param.fallback ?? standIn(param) : PARSERS[type][1](text)!;
    // A stand-in is external too, so that checking finds what a real launch would be refused for.
    return [name, { json, toValue: () => toValue(json, type, text !== undefined || required) }];
  }));
  for (const { name, enabledBy } of declared) {
    if (!enabledBy || own(supplied, name) === undefined || bound.get(enabledBy)!.json) continue;
    throw new UserError(`the parameter ${quote(name)} needs --param ${enabledBy}=true`);
  }
  return bound;
}

/** Holds each `json` parameter to its schema. A stand-in has only to exist. */
export async function checkSchemas(
  declared: Param[],
  bound: Map<string, BoundParam>,
  read: (path: string) => string,
  { params, standIns }: Given,
): Promise<void> {
  for (const { name, schemaPath, required } of declared) {
    if (schemaPath === undefined) continue;
    const validate = await Promise.try(() => compileSchema(read(schemaPath)))
      .catch(failedTo(`the schema of the parameter ${quote(name)}`));
    if (standIns && required && own(params, name) === undefined) continue;
    const problems = validate(bound.get(name)!.json).join("; ");
    if (!problems) continue;
    throw new UserError(`the parameter ${quote(name)} does not match ${schemaPath}: ${problems}`);
  }
}

function bindFile(
  { name, required, maxBytes, mediaTypes }: Param,
  text: string | undefined,
  describeFile: Given["describeFile"],
): BoundParam {
  if (text === undefined && !required) return { json: null, toValue: () => null };
  const fail = (problem: string) => new UserError(`the parameter ${quote(name)} ${problem}`);
  if (text !== undefined && !describeFile) throw fail("is a file, and none can be read here");
  const facts = text === undefined ? undefined : describeFile!(name, text, maxBytes!);
  const accepts = (type: string) =>
    type === facts!.media_type || type === facts!.media_type.replace(/\/.*/, "/*");
  if (facts && mediaTypes && !mediaTypes.some(accepts)) {
    throw fail(`must be of type ${mediaTypes.join(" or ")}, not ${facts.media_type}`);
  }
  return {
    json: { path: `inputs/${paramFilePath(name)}`, ...facts },
    toValue: () => new BindingValue("file parameter", { param: name }),
  };
}

function describeMissing({ name, type, doc }: Param): string {
  const about = doc ? `${type}: ${doc}` : type;
  const fix = `give it with --param ${name}=VALUE`;
  return `the required parameter ${quote(name)} (${about}) is missing; ${fix}`;
}

function problemWith(param: Param, text: string): string | undefined {
  const [wanted, parseText] = PARSERS[param.type as keyof typeof PARSERS];
  const value = parseText(text);
  const problem = value === undefined
    ? `must be ${wanted}, not ${quote(text)}`
    : constraintProblem(param, value);
  return problem && `the parameter ${quote(param.name)} ${problem}`;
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
  const items = tryParseJson(text) as Json[] | undefined;
  return items?.every((item) => typeof item === "string") ? items : undefined;
}

function standIn(param: Param): Json {
  const { type, choices = [], pattern, min = -Infinity, max = Infinity } = param;
  // 2 suits every whole-number keyword, and 1 is a valid confidence.
  if (type === "int") return Math.min(Math.max(2, Math.ceil(min)), Math.floor(max));
  if (type === "number") return Math.min(Math.max(1, min), max);
  if (type === "bool") return true;
  if (type === "json") return {};
  if (type === "list<string>") return ["example"];
  const candidates = [...choices, "example", ...pattern ? [sampleMatch(pattern.regex)] : []];
  return candidates.find((text) => !constraintProblem(param, text)) ?? candidates[0];
}

function toValue(json: Json, type: ParamType, isExternal: boolean): Value {
  if (type === "json") return toValue(JSON.stringify(json), "string", isExternal);
  if (Array.isArray(json)) return new List(json.map((item) => toValue(item, "string", isExternal)));
  if (typeof json === "string") return isExternal ? ExternalText.of(json) : json;
  return type === "int" ? BigInt(json as number) : json as number | boolean;
}
