// The keys of docs/manifest.md, from the manifest's schema.

import { markdownTable } from "../../dsl/markdown_table.ts";
import { type JsonSchema, manifestJsonSchema } from "../../engine/pack/manifest/json_schema.ts";

const TYPE_NAMES: Record<string, string> = { boolean: "bool", object: "table", array: "list" };

export function manifestKeys(): string {
  return Object.entries(namedKeys(manifestJsonSchema()))
    .filter(([, schema]) => schema.description !== "Has no effect.")
    .flatMap(([key, schema]) => keySections(key, schema)).join("\n\n");
}

/** A key's heading, text and table of keys, then those of the tables under it. */
function keySections(name: string, schema: JsonSchema): string[] {
  const table = heldTable(schema) ?? {};
  const path = table === schema.additionalProperties ? `${name}.<name>` : name;
  const heading = schema.type === "array" ? `[[${path}]]` : `[${path}]`;
  const keys = Object.entries(namedKeys(table));
  // The kinds of [outputs] all have the same keys.
  const nested = name === "outputs" ? [["<kind>", keys[0][1]] as const] : keys;
  const rows = nested.filter(([, key]) => !key.properties && !isMapOfTables(key))
    .map(([key, value]) => keyRow(key, value, table.required?.includes(key)));
  return [
    `${name.includes(".") ? "####" : "###"} \`${heading}\``,
    schema.description ?? "",
    name === "outputs" ? `The kinds are ${keys.map(([kind]) => `\`${kind}\``).join(", ")}.` : "",
    rows.length > 0 ? markdownTable(["Key", "Type", "Default", "Meaning"], rows) : "",
    ...nested.filter(([, key]) => heldTable(key))
      .flatMap(([key, value]) => keySections(`${path}.${key}`, value)),
  ].filter(Boolean);
}

function namedKeys(schema: JsonSchema): Record<string, JsonSchema> {
  return (schema.properties ?? {}) as Record<string, JsonSchema>;
}

function isMapOfTables(schema: JsonSchema): boolean {
  return schema.type === "object" && heldTable(schema) !== undefined;
}

/** The table with named keys that a key holds: itself, or as an item, a value or one form. */
function heldTable(schema: JsonSchema): JsonSchema | undefined {
  if (schema.properties) return schema;
  return [schema.items, schema.additionalProperties, ...schema.anyOf ?? []]
    .map((inner) => typeof inner === "object" ? heldTable(inner as JsonSchema) : undefined)
    .find(Boolean);
}

function keyRow(key: string, schema: JsonSchema, required = false): string[] {
  const preset = typeof schema.default === "object" ? undefined : JSON.stringify(schema.default);
  const shown = required ? "required" : preset ? `\`${preset}\`` : "";
  return [`\`${key}\``, typeName(schema), shown, schema.description ?? ""];
}

function typeName(schema: JsonSchema): string {
  if (schema.enum) return schema.enum.map((value) => `\`${value}\``).join(", ");
  const forms = schema.anyOf?.map(typeName) ?? [schema.type ?? "any"].flat();
  const type = forms.map((form) => TYPE_NAMES[form] ?? form).join(" or ");
  return type === "string or number" ? "duration" : type;
}
