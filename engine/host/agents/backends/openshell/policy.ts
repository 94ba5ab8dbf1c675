// What an OpenShell sandbox may reach. Everything not listed is denied.

import { own } from "../../../../../dsl/json.ts";
import { HARNESS_TABLE } from "../../../../../dsl/plan/harnesses.ts";
import {
  type Endpoint,
  hostText,
  parseEndpoint,
  urlEndpoint,
} from "../../../../pack/manifest/endpoint.ts";
import type { Settings } from "../../../../pack/manifest/types.ts";

const FORGES = ["github.com", "*.github.com", "gitlab.com", "*.gitlab.com"];
const READ_ONLY = ["/usr", "/lib", "/proc", "/dev/urandom", "/app", "/etc", "/var/log"];

interface Turn {
  harness: { name: string };
  sandbox?: string;
  /** Allowed whatever the manifest says: the broker, MCP servers and the bound model. */
  urls?: string[];
  /** Those of the cloud that serves its model. */
  hosts?: string[];
}

type Pack = Pick<Settings, "agent" | "confine">;

export function allowedEgress(
  { agent: { openshell, sandbox: sandboxes }, confine }: Pack,
  { harness: { name }, sandbox, urls = [], hosts = [] }: Turn,
): { endpoints: string[]; binaries: string[] } {
  // A script in place of a harness may call any of their models.
  const { hosts: models, interpreter } = own(HARNESS_TABLE, name) ?? HARNESS_TABLE.opencode;
  const programs = interpreter ? [name, interpreter] : [name];
  const merged = (defaults: string[], added: string[], denied: string[]) =>
    [...new Set([...openshell.inherit_defaults ? defaults : [], ...added])]
      .filter((entry) => !denied.includes(entry));
  const endpoints = merged(
    [
      ...FORGES.map((host) => `${host}:443:full`),
      ...[...models, ...hosts].map((host) => `${host}:443:read-write`),
    ],
    [...confine.hosts, ...openshell.endpoints, ...own(sandboxes, sandbox ?? "")?.endpoints ?? []],
    openshell.deny_endpoints,
  );
  const needed = urls.map(urlEndpoint).map(({ host, port }) => `${hostText(host)}:${port}:full`);
  return {
    endpoints: [...new Set([...endpoints, ...needed])],
    binaries: merged(
      programs.flatMap((program) => [`/usr/local/bin/${program}`, `/usr/bin/${program}`]),
      openshell.binaries,
      openshell.deny_binaries,
    ),
  };
}

export function sandboxPolicy(pack: Pack, turn: Turn): object {
  const { endpoints, binaries } = allowedEgress(pack, turn);
  const rule = {
    name: "crucible",
    endpoints: endpoints.flatMap((text) => parseEndpoint(text) ?? []).map(enforced),
    binaries: binaries.map((path) => ({ path })),
  };
  return {
    version: 1,
    filesystem_policy: {
      include_workdir: true,
      read_only: [...READ_ONLY, ...pack.agent.openshell.read_only_paths],
      read_write: ["/sandbox", "/tmp", "/dev/null"],
    },
    // No program listed means that none may connect, so there is no rule to write.
    network_policies: endpoints.length > 0 && binaries.length > 0 ? { crucible: rule } : {},
  };
}

/** OpenShell looks at a request's method only under a protocol, and by default only logs it. */
function enforced(endpoint: Endpoint): Endpoint {
  if (endpoint.access !== "read-only") return endpoint;
  return { protocol: "rest", enforcement: "enforce", ...endpoint };
}
