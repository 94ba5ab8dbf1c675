// The ways out of one sandbox: a proxy for the hosts that it may reach, and loopback ports.

import type { Env } from "../../base/env.ts";
import type { Blocked } from "../../journal/blocked.ts";
import { isLoopbackHost, parseEndpoint } from "../../pack/manifest/endpoint.ts";
import type { Cell } from "./cell.ts";
import type { Platform } from "./platform.ts";
import { filteringProxy } from "./proxy.ts";

interface NetworkOptions {
  platform: Platform;
  /** The manifest's `[confine].hosts`. */
  packsHosts: string[];
  env: Env;
  /** Closes the doors when the sandbox ends. */
  resources: DisposableStack;
  onBlocked(blocked: Blocked): void;
}

interface Network {
  /** The loopback ports that lead out, the proxy's first. */
  ports: number[];
  /** Whether any host needs the proxy. */
  online: boolean;
  /** Leaves only the manifest's, since later steps share the doors of a sandbox that lasts. */
  closeStepsHosts(): void;
}

export async function openNetwork(
  { hosts, servers = [], doors = [] }: Cell,
  { platform, packsHosts, env, resources, onBlocked }: NetworkOptions,
): Promise<Network> {
  const parsed = (entries: string[]) => entries.flatMap((text) => parseEndpoint(text) ?? []);
  const packs = parsed(hosts ? packsHosts : []);
  const listed = [...parsed(hosts ?? []), ...packs];
  const rules = { listed, trusted: servers, env, onBlocked };
  const door = resources.use(await platform.door(filteringProxy(rules)));
  const steps = resources.use(new DisposableStack());
  steps.defer(() => void (rules.listed = packs));
  const local = [...listed, ...servers].filter(({ host }) => isLoopbackHost(host));
  for (const target of local) {
    const holder = packs.some((own) => own === target) ? resources : steps;
    holder.use(await platform.forward(target));
  }
  return {
    ports: [door.port, ...doors, ...local.map(({ port }) => port)],
    online: local.length < listed.length + servers.length,
    closeStepsHosts: () => steps.dispose(),
  };
}
