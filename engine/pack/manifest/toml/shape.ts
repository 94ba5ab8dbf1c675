// Questions about the tables that a schema describes.

import type * as z from "zod/mini";
import { own } from "../../../../dsl/json.ts";
import type { KeyPath } from "./document.ts";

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
export function keysAt(schema: Schema, path: KeyPath): string[] {
  return path.reduce((found, key) => found.flatMap((s) => childrenAt(s, key)), [schema])
    .flatMap(knownKeys);
}

/** The paths of the tables that have `key`, leaving out those under a user-chosen name. */
export function tablesWith(schema: Schema, key: string, path: string[] = []): string[][] {
  return knownKeys(schema).flatMap((name) =>
    name === key
      ? [path]
      : childrenAt(schema, name).flatMap((child) => tablesWith(child, key, [...path, name]))
  );
}
