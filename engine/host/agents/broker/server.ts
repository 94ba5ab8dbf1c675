// The built-in broker: MCP over HTTP. Each turn has a token of its own, which tells the tools whose
// tree to work on, and which dies with the turn.

import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { WebStandardStreamableHTTPServerTransport as Transport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import * as z from "zod";
import { messageOf } from "../../../../dsl/errors.ts";
import { VERSION } from "../../../base/version.ts";
import type { AgentContext } from "../types.ts";
import { listenAt, mcpUrl, parseBind } from "./addresses.ts";
import { brokerTools, type Reply, type Tool } from "./tools.ts";
import { type Caller, newToken, type Server } from "./types.ts";

/** A variable's value is limited to 128 KiB, and a character may take three bytes. */
const LONGEST_ARGUMENT = 32_000;

interface Pass {
  caller: Caller;
  revoked: AbortController;
  /** A turn's calls run one at a time, since they share its tree. */
  queue: Promise<unknown>;
}

export function startBroker(context: AgentContext): Server {
  const { name, bind, url } = context.manifest.agent.broker;
  const tools = brokerTools(context);
  const passes = new Map<string, Pass>();

  async function handle(request: Request): Promise<Response> {
    // Only a browser sends an origin, and no page has any business here.
    if (request.headers.has("origin")) return new Response(null, { status: 403 });
    const pass = passes.get(request.headers.get("authorization")?.replace(/^Bearer /i, "") ?? "");
    if (!pass) return new Response("This needs the token of a running turn.\n", { status: 401 });
    if (new URL(request.url).pathname !== "/mcp") return new Response(null, { status: 404 });
    if (request.method !== "POST") return new Response(null, { status: 405 });
    const server = new McpServer({ name, version: VERSION });
    for (const tool of tools) offer(server, tool, pass);
    const transport = new Transport({ enableJsonResponse: true });
    await server.connect(transport);
    return await transport.handleRequest(request);
  }

  const stopped = new AbortController();
  const http = listenAt(
    parseBind(bind),
    Boolean(url),
    (at) => Deno.serve({ ...at, signal: stopped.signal, onListen() {} }, handle),
  );
  return {
    url: url ?? mcpUrl(http.addr),
    admit(caller) {
      const token = newToken();
      const pass: Pass = { caller, revoked: new AbortController(), queue: Promise.resolve() };
      passes.set(token, pass);
      const revoke = async () => {
        passes.delete(token);
        pass.revoked.abort();
        await pass.queue;
      };
      return { token, revoke };
    },
    close() {
      stopped.abort();
      return http.finished;
    },
  };
}

function offer(server: McpServer, { name, description, args, call }: Tool, pass: Pass): void {
  const value = z.string().max(LONGEST_ARGUMENT);
  const fields = Object.entries(args).map(([key, about]) => [key, value.describe(about)] as const);
  const inputSchema = z.strictObject(Object.fromEntries(fields));
  server.registerTool(
    name,
    { description, inputSchema },
    async (values: Record<string, string>) => {
      const { signal } = pass.revoked;
      const run = async () => {
        signal.throwIfAborted();
        await pass.caller.sync();
        return call(values, pass.caller.tree, signal);
      };
      const reply = await (pass.queue = pass.queue.then(run).catch(
        (error): Reply => ({ status: "error", message: messageOf(error) }),
      ));
      const text = JSON.stringify(reply);
      return { content: [{ type: "text", text }], isError: reply.status !== "ok" };
    },
  );
}
