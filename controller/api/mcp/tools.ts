// The table's commands as MCP tools.

// @ts-types="@modelcontextprotocol/sdk/types"
import type { Tool } from "@modelcontextprotocol/sdk/types.js";
import { type Field, inputFields, objectSchema } from "../operations/fields.ts";
import type { Operation } from "../operations/operation.ts";

const AS_JSON: Field = {
  name: "json",
  schema: { type: "boolean", description: "return the whole JSON reply in place of short text" },
  required: false,
};

const AS_MERMAID: Field = {
  name: "mermaid",
  schema: { type: "boolean", description: "return a Mermaid diagram" },
  required: false,
};

const OFFSET: Field = {
  name: "offset",
  schema: { type: "integer", minimum: 0, description: "the byte to start from, in a long file" },
  required: false,
};

export type Tools = Map<string, { entry: Operation; tool: Tool }>;

/** Leaves out what a tool call cannot carry: uploads, endless streams, and secrets. */
export function mcpTools(operations: Operation[]): Tools {
  const tools: Tools = new Map();
  for (const entry of operations) {
    const { command, upload, produces, method } = entry;
    if (!command || command.mcp === false || upload || produces === "text/event-stream") continue;
    const fields = inputFields(entry);
    if (fields.some(({ schema, required }) => schema.writeOnly && required)) continue;
    const name = `crucible_${command.name.replaceAll("-", "_")}`;
    const offered = fields.filter(({ schema }) => !schema.writeOnly);
    if (produces) offered.push(OFFSET);
    if (command.mermaid) offered.push(AS_MERMAID);
    const tool: Tool = {
      name,
      description: entry.summary,
      inputSchema: objectSchema([...offered, AS_JSON]),
      annotations: { readOnlyHint: method === "GET" },
    };
    tools.set(name, { entry, tool });
  }
  return tools;
}
