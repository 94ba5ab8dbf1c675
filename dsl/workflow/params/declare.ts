// Reads `params = {...}` from the syntax tree, without evaluating anything.

import { messageOf } from "../../errors.ts";
import { defined, isObject, type Json, numberOf } from "../../json.ts";
import { quote } from "../../plan/rule_error.ts";
import { notOneOf } from "../../plan/table.ts";
import { childrenOf, type Source, type syntax } from "../../starlark/mod.ts";
import { didYouMean } from "../../suggest.ts";
import { jsonLiteral } from "../literals.ts";
import {
  constraintProblem,
  MAX_FILE_BYTES,
  type Param,
  PARAM_TYPES,
  type ParamType,
} from "./param.ts";
import { compilePattern } from "./pattern.ts";

type Expression = syntax.Expression;
type Entry = { key: Expression; value: Expression };

const SOURCED_HINTS = ["choices_from", "placeholder_from", "confirm_from"];

/** Each field, with the types of parameter that it is for. */
const FIELDS = new Map<string, readonly ParamType[]>([
  ["type", PARAM_TYPES],
  ["required", PARAM_TYPES],
  ["default", PARAM_TYPES.filter((type) => type !== "file")],
  ["doc", PARAM_TYPES],
  ["pattern", ["string"]],
  ["choices", ["string"]],
  ["min", ["int", "number"]],
  ["max", ["int", "number"]],
  ["schema", ["json"]],
  ["max_bytes", ["file"]],
  ["media_type", ["file"]],
  ["enabled_by", PARAM_TYPES],
  ["multiline", ["string"]],
  ["allow_other", ["string", "list<string>"]],
  ...SOURCED_HINTS.map((hint) => [hint, PARAM_TYPES] as const),
]);

export function declaredParams(file: syntax.File): Param[] {
  const { source, statements } = file;
  const first = statements.find((s) =>
    s.kind !== "load" && !(s.kind === "expression" && s.value.kind === "literal")
  );
  const declaration = paramsAssignment(statements);
  if (!declaration) return [];
  if (declaration !== first) {
    throw source.error("params must be the first statement, after any load()", declaration.target);
  }
  const entries = readEntries(source, declaration.value, "params");
  const params = [...entries].map(([name, entry]) => declare(source, name, entry));
  const switches = params.filter(({ type }) => type === "bool").map(({ name }) => name);
  for (const { name, enabledBy } of params) {
    if (enabledBy === undefined || (enabledBy !== name && switches.includes(enabledBy))) continue;
    const reason = `enabled_by must name another parameter of type bool, not ${quote(enabledBy)}`;
    throw source.error(`parameter ${quote(name)}: ${reason}`, entries.get(name)!.key);
  }
  return params;
}

export function refuseParams({ source, statements }: syntax.File): void {
  const declaration = paramsAssignment(statements);
  if (!declaration) return;
  throw source.error(
    "a loaded module may not declare params; only the main source does",
    declaration.target,
  );
}

function paramsAssignment(nodes: syntax.Node[]): syntax.Assign | undefined {
  for (const node of nodes) {
    if (node.kind === "assign" && node.target.kind === "name" && node.target.name === "params") {
      return node;
    }
    const nested = node.kind === "if" || node.kind === "for"
      ? paramsAssignment(childrenOf(node))
      : undefined;
    if (nested) return nested;
  }
}

function declare(source: Source, name: string, { key, value }: Entry): Param {
  const fail = (node: Expression, reason: string) =>
    source.error(`parameter ${quote(name)}: ${reason}`, node);
  if (!/^[^=]+$/.test(name)) throw fail(key, 'a name must not be empty or hold "="');
  const fields = readEntries(source, value, `the parameter ${quote(name)}`);
  const nodeOf = (field: string) => fields.get(field)?.value ?? key;
  const read = <T extends Json>(field: string, type: ParamType): T | undefined => {
    if (!fields.has(field)) return undefined;
    const literal = literalValue(nodeOf(field), type);
    if (literal !== undefined) return literal as T;
    throw fail(nodeOf(field), `${field} must be a literal of type ${type}`);
  };
  const unknown = fields.keys().find((field) => !FIELDS.has(field));
  if (unknown !== undefined) {
    throw fail(
      fields.get(unknown)!.key,
      `unknown field ${quote(unknown)}${didYouMean(unknown, FIELDS.keys())}`,
    );
  }
  const type = read<ParamType>("type", "string");
  if (type === undefined) throw fail(key, "type is missing");
  if (!PARAM_TYPES.includes(type)) {
    throw fail(nodeOf("type"), `type ${notOneOf(type, PARAM_TYPES)}`);
  }
  for (const [field, entry] of fields) {
    const types = FIELDS.get(field)!;
    if (!types.includes(type)) {
      throw fail(entry.key, `${field} is only for ${types.join(" and ")}, not ${type}`);
    }
  }
  const sourced = (hint: string) => {
    const from = read(hint, "json");
    if (from === undefined) return undefined;
    const { task, field, keyed_by = "", ...rest } = isObject(from)
      ? from
      : {} as Record<string, Json>;
    const areNames = [task, field, keyed_by].every((name) => typeof name === "string");
    if (areNames && Object.keys(rest).length === 0) return from;
    throw fail(
      nodeOf(hint),
      `${hint} must be {"task": ..., "field": ...}, with "keyed_by" if need be`,
    );
  };
  const param: Param = {
    name,
    type,
    required: read<boolean>("required", "bool") ?? false,
    schemaPath: read<string>("schema", "string"),
    maxBytes: read<number>("max_bytes", "int"),
    mediaTypes: read<string[]>("media_type", "list<string>"),
    enabledBy: read<string>("enabled_by", "string"),
    hints: defined({
      "x-multiline": read("multiline", "bool"),
      "x-allow-other": read("allow_other", "bool"),
      ...Object.fromEntries(
        SOURCED_HINTS.map((hint) => [`x-${hint.replace("_", "-")}`, sourced(hint)]),
      ),
    }),
    fallback: read("default", type),
    doc: read<string>("doc", "string"),
    choices: read<string[]>("choices", "list<string>"),
    min: read<number>("min", "number"),
    max: read<number>("max", "number"),
  };
  const pattern = read<string>("pattern", "string");
  try {
    if (pattern !== undefined) param.pattern = { source: pattern, regex: compilePattern(pattern) };
  } catch (error) {
    throw fail(nodeOf("pattern"), `pattern is not valid: ${messageOf(error)}`);
  }
  const [field, problem] = inconsistency(param) ?? [];
  if (field && problem) throw fail(nodeOf(field), problem);
  return param;
}

function inconsistency(
  param: Param,
): [field: string, problem: string] | undefined {
  const { required, fallback, choices, maxBytes = 0, min = -Infinity, max = Infinity } = param;
  if (required && param.enabledBy !== undefined) {
    return ["enabled_by", "a required parameter cannot have enabled_by"];
  }
  if (param.type === "file") {
    if (maxBytes >= 1 && maxBytes <= MAX_FILE_BYTES) return undefined;
    return ["max_bytes", `a file needs max_bytes, from 1 to ${MAX_FILE_BYTES}`];
  }
  if (required === (fallback !== undefined)) {
    return ["default", 'give exactly one of "required": True and a "default"'];
  }
  if (choices?.length === 0) return ["choices", "choices must not be empty"];
  if (min > max) return ["min", `min ${min} is above max ${max}`];
  const problem = fallback === undefined ? undefined : constraintProblem(param, fallback);
  return problem ? ["default", `the default ${problem}`] : undefined;
}

function readEntries(source: Source, node: Expression, what: string): Map<string, Entry> {
  if (node.kind !== "dict") throw source.error(`${what} must be a dict literal`, node);
  const entries = new Map<string, Entry>();
  for (const entry of node.entries) {
    const key = literalValue(entry.key, "string");
    if (typeof key !== "string") {
      throw source.error(`the keys of ${what} must be string literals`, entry.key);
    }
    if (entries.has(key)) throw source.error(`${what} has the key ${quote(key)} twice`, entry.key);
    entries.set(key, entry);
  }
  return entries;
}

/** The value that `node` spells out, if it is a literal of this type. */
function literalValue(node: Expression, type: ParamType): Json | undefined {
  const literal = jsonLiteral(node);
  const value = numberOf(literal) ?? literal;
  const fits = {
    string: typeof value === "string",
    int: Number.isSafeInteger(value) && !isFloat(node),
    number: Number.isFinite(value),
    bool: typeof value === "boolean",
    "list<string>": Array.isArray(value) && value.every((item) => typeof item === "string"),
    json: typeof value === "object" && value !== null,
    file: false,
  };
  return fits[type] ? value : undefined;
}

function isFloat(node: Expression): boolean {
  if (node.kind === "unary") return isFloat(node.operand);
  return node.kind === "literal" && typeof node.value === "number";
}
