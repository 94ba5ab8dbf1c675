import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import type { Call } from "../crux/client.ts";
import { OPERATIONS } from "../operations/table.ts";
import { mcpServer } from "./server.ts";
import { mcpTools } from "./tools.ts";

/** Serves until standard input closes. */
export function serveOnStdio(call: Call): Promise<void> {
  return mcpServer(mcpTools(OPERATIONS), call).connect(new StdioServerTransport());
}
