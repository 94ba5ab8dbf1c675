// The MCP servers of a run: the broker and each `[mcp.<key>]`. One starts when a turn first needs it.

import { own } from "../../../../dsl/json.ts";
import type { McpServer } from "../harnesses/types.ts";
import type { AgentContext } from "../types.ts";
import { startBrokerProgram, startMcpServer } from "./programs.ts";
import type { Caller, Server } from "./types.ts";

/** One turn's servers. Disposing of it revokes the turn's tokens. */
export interface Access extends AsyncDisposable {
  servers: McpServer[];
}

export class ToolServers {
  readonly #running = new Map<string, Promise<Server>>();

  constructor(private readonly context: AgentContext) {}

  async admit(caller: Caller & { sandbox?: string }): Promise<Access> {
    const { broker, mcp, sandbox } = this.context.manifest.agent;
    const named = own(sandbox, caller.sandbox ?? "");
    const brokered = broker.enabled && (named?.broker ?? true);
    const names = [...brokered ? [broker.name] : [], ...new Set(named?.mcp ?? mcp)];
    const running = await Promise.all(
      names.map((name) => this.#running.getOrInsertComputed(name, () => this.#start(name))),
    );
    const passes = running.map((server) => server.admit(caller));
    return {
      servers: names.map((name, i) => ({ name, url: running[i].url, token: passes[i].token })),
      async [Symbol.asyncDispose]() {
        await Promise.all(passes.map((pass) => pass.revoke()));
      },
    };
  }

  async close(): Promise<void> {
    const servers = [...this.#running.values()];
    this.#running.clear();
    await Promise.allSettled(servers.map(async (server) => (await server).close()));
  }

  async #start(name: string): Promise<Server> {
    const { broker } = this.context.manifest.agent;
    if (!broker.enabled || name !== broker.name) return startMcpServer(this.context, name);
    if (broker.bin) return startBrokerProgram(this.context, broker.bin);
    return (await import("./server.ts")).startBroker(this.context);
  }
}
