import type { McpServer } from "./types.ts";

/** Each server's address and token, by name, with whatever else the harness wants in an entry. */
export function mcpEntries(servers: McpServer[], extra: object = {}): Record<string, object> {
  return Object.fromEntries(servers.map(({ name, url, token }) => [
    name,
    { ...extra, url, headers: { Authorization: `Bearer ${token}` } },
  ]));
}

/** The `mcp.json` that most MCP clients read. */
export function mcpConfig(servers: McpServer[]): string {
  return JSON.stringify({ mcpServers: mcpEntries(servers, { type: "http" }) });
}
