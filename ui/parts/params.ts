// From a playbook's JSON Schema to the fields of a form, and from their values to a launch's params.

import type { Json, JsonObject } from "../../dsl/json.ts";
import type { FieldProps } from "../kit/form.tsx";

const ONE_LINE = 80;

type Source = { keyed_by?: string };

export interface Param {
  name: string;
  type: "string" | "integer" | "number" | "boolean" | "array" | "json" | "file";
  required: boolean;
  description?: string;
  default?: Json;
  pattern?: string;
  minimum?: number;
  maximum?: number;
  enum?: (string | number)[];
  examples?: string[];
  "x-param-type"?: "json" | "file";
  "x-multiline"?: boolean;
  "x-allow-other"?: boolean;
  "x-enabled-by"?: string;
  "x-media-type"?: string[];
  "x-choices-from"?: Source;
  "x-placeholder-from"?: Source;
  "x-confirm-from"?: Source;
}

export function declaredParams(schema: JsonObject): Param[] {
  return Object.entries(schema.properties as Record<string, JsonObject>).map(([name, it]) =>
    ({
      ...it,
      name,
      type: it["x-param-type"] ?? it.type,
      required: (schema.required as string[]).includes(name),
    }) as Param
  );
}

/** As the engine takes it on a command line. */
export function asText(value: Json | undefined): string | undefined {
  return typeof value === "string" ? value : JSON.stringify(value);
}

export function constraintTexts(
  { type, pattern, minimum, maximum, enum: choices }: Param,
): string[] {
  return [
    minimum !== undefined && `at least ${minimum}`,
    maximum !== undefined && `at most ${maximum}`,
    pattern !== undefined && `matches ${pattern}`,
    type === "array" && choices && `from ${choices.join(", ")}`,
  ].filter((rule) => typeof rule === "string");
}

/** `given` is the value of an earlier launch. */
export function fieldOfParam(param: Param, given = asText(param.default)): FieldProps {
  const { name, type, required, description, pattern, enum: choices } = param;
  const hints = [
    description,
    type === "array" && "one on each line",
    param["x-media-type"]?.join(" or "),
    ...constraintTexts(param),
  ];
  const hint = hints.filter(Boolean).join("; ");
  const field = { name: `params.${name}`, label: name, hint, initial: given, required };
  if (type === "boolean") {
    return { ...field, type: "checkbox", initial: /^true$/i.test(given ?? ""), required: false };
  }
  if (type === "array") {
    const initial = parseList(given ?? "").join("\n");
    return { ...field, type: "code", initial, required: false, keepEmpty: true };
  }
  if (type === "json") return { ...field, type: "code" };
  if (type === "file") return field;
  if (choices) {
    const options: NonNullable<FieldProps["options"]>[number][] = choices.map(String);
    // The controller refuses it, which is better than another choice made in silence.
    if (given !== undefined && !options.includes(given)) {
      options.unshift([given, `${given} (no longer a choice)`]);
    }
    return { ...field, options: [...required ? [""] : [], ...options] };
  }
  if (type !== "string") return { ...field, type: "number" };
  const isProse = given === undefined ? !pattern : given.includes("\n") || given.length > ONE_LINE;
  return {
    ...field,
    type: param["x-multiline"] ?? isProse ? "textarea" : "text",
    rows: 2,
    keepEmpty: true,
  };
}

/** A value equal to its default is left out, so that a schedule follows the playbook's defaults. */
export function launchParams(
  params: Param[],
  values: Record<string, Json> = Object.create(null),
): Record<string, string> {
  return Object.fromEntries(params.flatMap(({ name, type, default: fallback }) => {
    const value = values[name];
    if (value === undefined) return [];
    const text = asText(type === "array" ? String(value).split("\n").filter(Boolean) : value);
    return text === undefined || text === asText(fallback) ? [] : [[name, text]];
  }));
}

function parseList(list: string): string[] {
  return list.trimStart().startsWith("[") ? JSON.parse(list) : list.split(",");
}
