// `/mcp`. It keeps no session: each request has a server of its own, bound to its caller.

import { WebStandardStreamableHTTPServerTransport as Transport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import type { Context, Controller } from "../../base/context.ts";
import { ApiError, explainToClient } from "../../base/errors.ts";
import { authenticatedContext } from "../http/context.ts";
import { jsonBody } from "../http/input.ts";
import { invoke, type Operation } from "../operations/operation.ts";
import { OPERATIONS } from "../operations/table.ts";
import { mcpServer } from "./server.ts";
import { mcpTools } from "./tools.ts";

const TOOLS = mcpTools(OPERATIONS);

export async function answerMcp(controller: Controller, request: Request): Promise<Response> {
  const context = await authenticatedContext(controller, request);
  if (request.method !== "POST") {
    const error = "this MCP server takes only POST";
    return Response.json({ error }, { status: 405, headers: { allow: "POST" } });
  }
  const parsedBody = await jsonBody(request);
  const transport = new Transport({ enableJsonResponse: true });
  await mcpServer(TOOLS, (entry, input) => observed(context, entry, input)).connect(transport);
  return await transport.handleRequest(request, { parsedBody });
}

/** Counts and logs a call, and keeps a bug's message from the caller. */
async function observed(context: Context, entry: Operation, input: unknown): Promise<unknown> {
  const { log, metrics, caller: { actor } } = context;
  const began = performance.now();
  let status = entry.status ?? 200;
  try {
    return await invoke(entry, context, input);
  } catch (error) {
    status = explainToClient(error)?.status ?? 500;
    if (error instanceof ApiError) throw error;
    if (status !== 500) throw new ApiError(status, (error as Error).message);
    log("error", "a tool failed", { operation: entry.name, error: (error as Error)?.stack });
    throw new ApiError(500, "the controller failed; its log has the cause");
  } finally {
    metrics.countRequest(entry.name, status, (performance.now() - began) / 1000);
    if (status >= 400 || entry.method !== "GET") {
      log("info", "tool call", { operation: entry.name, status, actor });
    }
  }
}
