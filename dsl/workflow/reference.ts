import { RESERVED_FIELDS, RESERVED_INPUTS } from "../plan/limits.ts";
import type { Constructor } from "./bind.ts";
import { CONSTRUCTORS } from "./constructors/mod.ts";

export interface DslReference {
  constructors: {
    name: string;
    /** `scored` means autoresearch and custom workflows. */
    lane: "all" | "scored";
    doc: string;
    positional: string | null;
    /** The module to load it from, if it is not predeclared. */
    module: string | null;
    /** A `default` is spelled as in Starlark. */
    keywords: {
      name: string;
      type: string;
      required: boolean;
      default: string | null;
      doc: string;
      /** On an older spelling: what to write in its place. */
      replaced_by: string | null;
    }[];
  }[];
  reserved_result_fields: { name: string; doc: string }[];
  reserved_inputs: { name: string; doc: string }[];
}

/** The constructor table as plain data. */
export function dslReference(): DslReference {
  const listed = (names: ReadonlyMap<string, string>) =>
    [...names].map(([name, doc]) => ({ name, doc }));
  return {
    constructors: CONSTRUCTORS.map(describeConstructor),
    reserved_result_fields: listed(RESERVED_FIELDS),
    reserved_inputs: listed(RESERVED_INPUTS),
  };
}

export function describeConstructor(
  { name, scored, doc, positional, module, keywords }: Constructor,
): DslReference["constructors"][0] {
  return {
    name,
    lane: scored ? "scored" : "all",
    doc,
    positional: positional ?? null,
    module: module ?? null,
    keywords: Object.entries(keywords).map((
      [name, { type, required, fallback, doc, replacedBy }],
    ) => ({
      name,
      type: type.name,
      required,
      default: fallback === undefined ? null : spelled(fallback),
      doc,
      replaced_by: replacedBy ?? null,
    })),
  };
}

function spelled(value: unknown): string {
  return typeof value === "boolean" ? (value ? "True" : "False") : JSON.stringify(value);
}
