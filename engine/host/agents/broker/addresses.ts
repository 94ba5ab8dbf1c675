// Where the MCP servers are: their programs, and the addresses that they listen on.

import { resolve } from "node:path";
import { explained, messageOf, UserError } from "../../../../dsl/errors.ts";
import { parse } from "smol-toml";
import type { Manifest } from "../../../pack/manifest/mod.ts";

const CATALOG = "/etc/crucible/mcp.d";

export interface Address {
  hostname: string;
  port: number;
}

export function parseBind(bind: string): Address {
  const split = bind.lastIndexOf(":");
  return {
    hostname: bind.slice(0, split).replace(/^\[|\]$/g, ""),
    port: Number(bind.slice(split + 1)),
  };
}

/** Where `[mcp.<key>]` listens: the servers take the ports after the broker's, by name. */
export function mcpAddress({ mcp, agent }: Manifest, key: string): Address {
  const { hostname, port } = parseBind(agent.broker.bind);
  return { hostname, port: port && port + 1 + Object.keys(mcp).sort().indexOf(key) };
}

export function hostAndPort({ hostname, port }: Address): string {
  return `${hostname.includes(":") ? `[${hostname}]` : hostname}:${port}`;
}

/** The address by which this machine reaches a server that listens on `address`. */
export function dialled({ hostname, port }: Address): Address {
  return { hostname: ["0.0.0.0", "::"].includes(hostname) ? "127.0.0.1" : hostname, port };
}

export function mcpUrl(address: Address): string {
  return `http://${hostAndPort(dialled(address))}/mcp`;
}

/** Listens at `address`. If another run has that port, takes any free one unless it is `fixed`. */
export function listenAt<T>(address: Address, fixed: boolean, listen: (at: Address) => T): T {
  try {
    return listen(address);
  } catch (error) {
    if (error instanceof Deno.errors.AddrInUse && !fixed) return listen({ ...address, port: 0 });
    throw new UserError(`cannot listen on ${hostAndPort(address)}: ${messageOf(error)}`);
  }
}

/** A `bin` with a slash lies in the pack. Any other is looked for on PATH. */
export function programPath(bin: string, packDir: string): string {
  return bin.includes("/") ? resolve(packDir, bin) : bin;
}

/** The command line of `[mcp.<key>]`: its own, or the one in the machine's catalogue. */
export function serverProgram({ mcp, packDir }: Manifest, key: string): string[] {
  const { bin, args, catalog = key } = mcp[key];
  if (bin) return [programPath(bin, packDir), ...args];
  const path = `${CATALOG}/${catalog}.toml`;
  return explained(`[mcp.${key}] has no bin, and ${path} cannot be used`, () => {
    const entry = parse(Deno.readTextFileSync(path));
    if (typeof entry.bin !== "string") throw new Error("it has no bin");
    return [entry.bin, ...Array.isArray(entry.args) ? entry.args.map(String) : [], ...args];
  });
}
