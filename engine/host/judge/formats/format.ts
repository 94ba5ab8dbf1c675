// What a format is, and the few things that all of them need.

import { fieldOf, type Json } from "../../../../dsl/json.ts";

export interface Figure {
  value: number;
  unit: string;
}

export type Column = [title: string, figure: Figure];

/** One report of one benchmark. With neither `main` nor `error`, it was skipped. */
export interface Result {
  name: string;
  /** Put before the name, separator and all, if benchmarks elsewhere have the same name. */
  scope?: string;
  main?: Figure;
  others?: Column[];
  error?: string;
}

/** Both readers return nothing for output that is not their tool's. */
export interface Format {
  name: string;
  /** Tells from a command that it runs this tool's benchmarks. */
  command?: RegExp;
  /** What a second report under one name is. By default, another benchmark. */
  repeated?: "sample" | "update";
  text(lines: string[]): Result[];
  json?(document: Json): Result[];
}

/** The source of a pattern for a number, with or without commas between thousands. */
export const NUMBER = String
  .raw`[-+]?(?:\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?`;

/** From printed digits or a JSON value. Anything else has the value NaN. */
export function figure(number: Json | undefined, unit: string): Figure {
  const printed = typeof number === "string" && number !== "";
  const value = printed ? Number(number.replaceAll(",", "")) : number;
  return { value: typeof value === "number" ? value : NaN, unit };
}

/** The string under `key`, or an empty one. */
export function textAt(value: Json | undefined, key: string): string {
  const text = fieldOf(value, key);
  return typeof text === "string" ? text : "";
}

/** Those of `keys` that a JSON object has, as figures in one unit. */
export function columns(value: Json | undefined, keys: string[], unit: string): Column[] {
  return keys.filter((key) => fieldOf(value, key) !== undefined)
    .map((key) => [key, figure(fieldOf(value, key), unit)]);
}
