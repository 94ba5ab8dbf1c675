// Zod's issues, in the words of someone who is editing TOML.

import type * as z from "zod/mini";
import { own } from "../../../../dsl/json.ts";
import { didYouMean } from "../../../../dsl/suggest.ts";
import { keyLabel, type KeyPath, type Problem } from "./document.ts";

type Issue = z.core.$ZodIssue;
type Finding = Problem & { missing?: boolean };

const TYPE_NAMES: Record<string, string> = {
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "a table",
  record: "a table",
  map: "a table",
};

export function explainIssue(issue: Issue, root: z.core.$ZodType, under: KeyPath = []): Finding[] {
  const path = [...under, ...issue.path];
  if (issue.code === "unrecognized_keys") return [unknownKey(issue.keys[0], path, root)];
  if (issue.input === undefined) return [missingKey(path)];
  if (issue.code === "invalid_union") {
    // The form that has the value's type says best what is wrong with it.
    const meant = issue.errors.find((issues) => !issues.some(isOtherType));
    if (meant) return meant.flatMap((inner) => explainIssue(inner, root, path));
  }
  if (issue.code === "custom") return [{ path, reason: `${keyLabel(path)}: ${issue.message}` }];
  const isName = issue.code === "invalid_format" && issue.input === path.at(-1);
  const subject = isName
    ? `a key of [${keyLabel(path.slice(0, -1))}]`
    : `${typeof path.at(-1) === "number" ? "each item of " : ""}${keyLabel(path)}`;
  const rule = issue.message || `must be ${expectation(issue)}`;
  const reason = `${subject} ${rule}, not ${shown(issue.input)}${hint(issue)}`;
  return [{ path, reason, at: isName ? "key" : "value" }];
}

function unknownKey(key: string, table: KeyPath, root: z.core.$ZodType): Finding {
  const keys = keysAt(root, table);
  const homes = tablesWith(root, key).map(tableName);
  const advice = didYouMean(key, keys) ||
    (homes.length > 0 ? `; it belongs ${homes[0]}` : `; the keys here are ${keys.join(", ")}`);
  const reason = `unknown key ${shown(key)} ${tableName(table)}${advice}`;
  return { path: [...table, key], reason, at: "key" };
}

function missingKey(path: KeyPath): Finding {
  const table = path.slice(0, -1);
  const reason = table.length === 0
    ? `the file has no [${keyLabel(path)}] table, which is required`
    : `missing key ${shown(path.at(-1))} ${tableName(table)}`;
  return { path, reason, missing: true };
}

function tableName(path: KeyPath): string {
  if (path.length === 0) return "at the top level";
  return typeof path.at(-1) === "number" ? `in [[${keyLabel(path)}]]` : `in [${keyLabel(path)}]`;
}

function isOtherType(issue: Issue): boolean {
  return issue.path.length === 0 && (issue.code === "invalid_type" ||
    issue.code === "invalid_value" && typeof issue.input !== "string");
}

function expectation(issue: Issue): string {
  switch (issue.code) {
    case "invalid_type":
      return TYPE_NAMES[issue.expected] ?? `a ${issue.expected}`;
    case "invalid_value":
      return new Intl.ListFormat("en", { type: "disjunction" }).format(issue.values.map(shown));
    case "invalid_union":
      return issue.errors.map(([first]) => expectation(first)).join(" or ");
    case "too_small":
      if (issue.origin === "array") return `a list of ${issue.minimum} or more`;
      if (issue.origin === "string") return `${issue.minimum} or more characters long`;
      return `${issue.inclusive ? "at least" : "above"} ${issue.minimum}`;
    case "too_big":
      return `${issue.inclusive ? "at most" : "below"} ${issue.maximum}`;
    case "invalid_format":
      return `text that matches ${issue.pattern ?? issue.format}`;
    default:
      return "valid";
  }
}

function hint(issue: Issue): string {
  const { input } = issue;
  if (issue.code === "invalid_value") return didYouMean(String(input), issue.values.map(String));
  if (issue.code !== "invalid_type") return "";
  const wanted = TYPE_NAMES[issue.expected];
  if (wanted === "a list" && shown(input) === "a table") return "; use [[double brackets]]";
  return issue.expected === "string" && typeof input !== "object" ? "; put it in quotes" : "";
}

function shown(value: unknown): string {
  if (Array.isArray(value)) return value.length > 0 ? "a list" : "an empty list";
  if (typeof value === "object") return "a table";
  if (typeof value !== "string") return String(value);
  return JSON.stringify(value.length > 80 ? `${value.slice(0, 80)}...` : value);
}

type Schema = z.core.$ZodType;

/** The plain schemas behind any optional, default, pipe and union. */
function forms(schema: Schema): z.core.$ZodTypes["_zod"]["def"][] {
  const { def } = (schema as z.core.$ZodTypes)._zod;
  if ("innerType" in def) return forms(def.innerType);
  if (def.type === "pipe") return [def.in, def.out].flatMap(forms);
  return def.type === "union" ? def.options.flatMap(forms) : [def];
}

function childrenAt(schema: Schema, key: PropertyKey): Schema[] {
  return forms(schema).flatMap((def) => {
    if (def.type === "object") return own(def.shape, String(key)) ?? [];
    if (def.type === "array") return def.element;
    return def.type === "map" || def.type === "record" ? def.valueType : [];
  });
}

function knownKeys(schema: Schema): string[] {
  return forms(schema).flatMap((def) => def.type === "object" ? Object.keys(def.shape) : []);
}

/** The keys that the table at `path` may have. */
function keysAt(schema: Schema, path: KeyPath): string[] {
  return path.reduce((found, key) => found.flatMap((s) => childrenAt(s, key)), [schema])
    .flatMap(knownKeys);
}

/** The paths of the tables that have `key`, leaving out those under a user-chosen name. */
function tablesWith(schema: Schema, key: string, path: string[] = []): string[][] {
  return knownKeys(schema).flatMap((name) =>
    name === key
      ? [path]
      : childrenAt(schema, name).flatMap((child) => tablesWith(child, key, [...path, name]))
  );
}
