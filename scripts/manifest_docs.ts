// Rewrites the key tables of docs/manifest.md from the manifest's schema:
//   deno run -A scripts/manifest_docs.ts

import { markdownTable } from "../dsl/markdown_table.ts";
import { type JsonSchema, manifestJsonSchema } from "../engine/pack/manifest/json_schema.ts";

export const PAGE = new URL("../docs/manifest.md", import.meta.url);
const MARKER = "<!-- scripts/manifest_docs.ts writes everything below. -->\n";
const TYPE_NAMES: Record<string, string> = { boolean: "bool", object: "table", array: "list" };

export function withKeyTables(page: string): string {
  const sections = Object.entries(propertiesOf(manifestJsonSchema()))
    .filter(([, schema]) => schema.description !== "Has no effect.")
    .flatMap(([key, schema]) => sectionsOf(key, schema));
  return `${page.split(MARKER)[0]}${MARKER}\n${sections.join("\n\n")}\n`;
}

/** A key's heading, text and table of keys, then those of the tables under it. */
function sectionsOf(name: string, schema: JsonSchema): string[] {
  const table = tableOf(schema) ?? {};
  const path = table === schema.additionalProperties ? `${name}.<name>` : name;
  const heading = schema.type === "array" ? `[[${path}]]` : `[${path}]`;
  const keys = Object.entries(propertiesOf(table));
  // The kinds of [outputs] all have the same keys.
  const nested = name === "outputs" ? [["<kind>", keys[0][1]] as const] : keys;
  const rows = nested.filter(([, key]) => !key.properties && !isMapOfTables(key))
    .map(([key, value]) => rowOf(key, value, table.required?.includes(key)));
  return [
    `${name.includes(".") ? "####" : "###"} \`${heading}\``,
    schema.description ?? "",
    name === "outputs" ? `The kinds are ${keys.map(([kind]) => `\`${kind}\``).join(", ")}.` : "",
    rows.length > 0 ? markdownTable(["Key", "Type", "Default", "Meaning"], rows) : "",
    ...nested.filter(([, key]) => tableOf(key))
      .flatMap(([key, value]) => sectionsOf(`${path}.${key}`, value)),
  ].filter(Boolean);
}

function propertiesOf(schema: JsonSchema): Record<string, JsonSchema> {
  return (schema.properties ?? {}) as Record<string, JsonSchema>;
}

function isMapOfTables(schema: JsonSchema): boolean {
  return schema.type === "object" && tableOf(schema) !== undefined;
}

/** The table with named keys that a key holds: itself, or as an item, a value or one form. */
function tableOf(schema: JsonSchema): JsonSchema | undefined {
  if (schema.properties) return schema;
  return [schema.items, schema.additionalProperties, ...schema.anyOf ?? []]
    .map((inner) => typeof inner === "object" ? tableOf(inner as JsonSchema) : undefined)
    .find(Boolean);
}

function rowOf(key: string, schema: JsonSchema, required = false): string[] {
  const preset = typeof schema.default === "object" ? undefined : JSON.stringify(schema.default);
  const shown = required ? "required" : preset ? `\`${preset}\`` : "";
  return [`\`${key}\``, typeOf(schema), shown, schema.description ?? ""];
}

function typeOf(schema: JsonSchema): string {
  if (schema.enum) return schema.enum.map((value) => `\`${value}\``).join(", ");
  const forms = schema.anyOf?.map(typeOf) ?? [schema.type ?? "any"].flat();
  const type = forms.map((form) => TYPE_NAMES[form] ?? form).join(" or ");
  return type === "string or number" ? "duration" : type;
}

if (import.meta.main) await Deno.writeTextFile(PAGE, withKeyTables(await Deno.readTextFile(PAGE)));
