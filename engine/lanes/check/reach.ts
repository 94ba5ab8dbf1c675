// What a playbook's turns could reach and hold, in words. `plan exposure` has all of it as JSON.

import { describeExposure } from "../../host/agents/exposure.ts";
import type { Manifest } from "../../pack/manifest/mod.ts";
import { historyMaxBytes } from "../playbook/history.ts";

type Network = "host" | "none" | { endpoints: string[] };

interface Exposure {
  agent: {
    network: Network;
    relays?: { dest: string }[];
    sandboxes?: { name: string; network: Network }[];
  };
  secrets: { name: string; context: string; env?: string; path?: string; scope?: string }[];
}

export function reachLines(manifest: Manifest, env: Record<string, string>): string[] {
  const { agent, secrets } = describeExposure({ manifest, env }) as Exposure;
  const credentials = [
    ...secrets.map(({ name, context, env, path, scope }) =>
      `${name} (as ${path ?? env}, for the ${context}${scope ? `: ${scope}` : ""})`
    ),
    ...agent.relays?.map(({ dest }) => `the relayed file ${dest}`) ?? [],
  ];
  return [
    `egress: ${describe(agent.network)}`,
    ...agent.sandboxes?.map(({ name, network }) => `egress of ${name}: ${describe(network)}`) ?? [],
    `credentials: ${credentials.join(", ") || "none declared"}`,
    `history: at most ${historyMaxBytes(env)} bytes a task (CRUCIBLE_HISTORY_MAX_BYTES)`,
  ];
}

function describe(network: Network): string {
  if (network === "host") return "unrestricted; turns use this machine's network";
  return network === "none" ? "none" : network.endpoints.join(", ") || "none";
}
