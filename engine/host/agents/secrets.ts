// `[[secret]]` values come from the engine's environment. A broker secret goes to broker commands
// and MCP servers only; any other goes to tasks and, unless a controller withholds it, agent turns.

import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import { UserError } from "../../../dsl/errors.ts";
import { own } from "../../../dsl/json.ts";
import { type Env, filterEnv } from "../../base/env.ts";
import { PROVIDERS } from "../../base/inference/providers.ts";
import type { Manifest } from "../../pack/manifest/mod.ts";
import { boundSecrets, secretSource, secretVariable } from "./bound_secrets.ts";

export interface Secret {
  name: string;
  /** Unset when the environment does not supply it. */
  value?: string;
  /** The variables it is read from, in order. */
  sources: string[];
  /** Delivered as this variable, unless it has a `path`. */
  variable: string;
  /** As declared: absolute, or relative to the home folder. */
  path?: string;
  /** Where `path` is on this machine. */
  hostPath?: string;
  brokerOnly: boolean;
  forAgents: boolean;
  /** A controller supplied it. */
  bound: boolean;
}

type Declared = { name: string; env?: string; path?: string };

export interface Secrets {
  all: Secret[];
  /** Everything to mask: the declared secrets and the model keys. */
  values: string[];
}

const MODEL_KEYS = [
  "ANTHROPIC_AUTH_TOKEN",
  "CLAUDE_CODE_OAUTH_TOKEN",
  "CODEX_API_KEY",
  ...Object.values(PROVIDERS).map(({ keyEnv }) => keyEnv),
];
/** A shorter key is a placeholder for a local server, and masking it would garble ordinary text. */
const SHORTEST_MODEL_KEY = 12;

export function brokerSecretNames(manifest: Manifest): Set<string> {
  return new Set([
    ...manifest.capabilities.secret.filter((s) => s.context === "broker").map((s) => s.name),
    ...Object.values(manifest.agent.broker.commands).flatMap((command) => command.secrets),
    ...Object.values(manifest.mcp).flatMap((server) => server.secrets),
  ]);
}

export function resolveSecrets(manifest: Manifest, env: Env): Secrets {
  const brokerNames = brokerSecretNames(manifest);
  const undeclared = brokerNames.difference(new Set(manifest.secret.map(({ name }) => name)));
  const named: Declared[] = [...manifest.secret, ...undeclared.values().map((name) => ({ name }))];
  const bound = boundSecrets(env);
  const same = (a: Declared) => (b: Declared) => secretSource(a.name) === secretSource(b.name);
  const all = [...named, ...bound.filter((it) => !named.some(same(it)))].map((declared) => {
    const binding = bound.find(same(declared));
    const delivery = declared.env || declared.path ? declared : { ...binding, name: declared.name };
    const brokerOnly = brokerNames.has(declared.name);
    return {
      ...find(delivery, env),
      brokerOnly,
      forAgents: !brokerOnly && binding?.agent !== false,
      bound: binding !== undefined,
    };
  });
  const { codex, api } = manifest.agent;
  const stated = [api, ...Object.values(api.models)].flatMap(({ key_env }) => key_env ?? []);
  const keys = [...MODEL_KEYS, codex.api_key_env, ...stated].map((name) => own(env, name) ?? "")
    .filter((key) => key.length >= SHORTEST_MODEL_KEY);
  return { all, values: [...all.flatMap(({ value }) => value ? [value] : []), ...new Set(keys)] };
}

function find(
  { name, env: declared, path }: Declared,
  env: Env,
): Omit<Secret, "brokerOnly" | "forAgents" | "bound"> {
  const variable = declared ?? secretVariable(name);
  const sources = [secretSource(name), variable];
  const hostPath = path && underHome(env.HOME ?? "/", path);
  const mounted = hostPath && statSync(hostPath, { throwIfNoEntry: false })?.isFile();
  const value = sources.map((source) => own(env, source)).find(Boolean) ??
    (mounted ? Deno.readTextFileSync(hostPath) : undefined);
  return { name, value, sources, variable, path, hostPath };
}

/** An absolute path as it is; `~/x` and `x` under `home`. */
export function underHome(home: string, path: string): string {
  return resolve(home, path.replace(/^~(\/|$)/, ""));
}

/** Those of these secrets that are delivered as variables. */
export function secretVariables(secrets: Secret[]): Env {
  return Object.fromEntries(
    secrets.flatMap(({ variable, value, path }) => value && !path ? [[variable, value]] : []),
  );
}

/** The environment of tasks, or of turns: `env` with their secrets, and without any other. */
export function withSecrets(env: Env, { all }: Secrets, reader: "task" | "agent" = "task"): Env {
  const given = all.filter((secret) => reader === "agent" ? secret.forAgents : !secret.brokerOnly);
  const sources = new Set(all.flatMap((secret) => secret.sources));
  return {
    ...filterEnv(env, (name) => !sources.has(name)),
    ...secretVariables(given),
  };
}

/** One message for each declared secret that has no value. */
export function missingSecrets({ all }: Secrets): string[] {
  return all.filter(({ value }) => !value).map(({ name, variable, hostPath }) =>
    `the secret "${name}" has no value: set ${variable}` +
    (hostPath ? `, or put the file at ${hostPath}` : "")
  );
}

/** The named secrets as variables. One declared with a `path` is the name of a file in `dir`. */
export function brokerCredentials(
  secrets: Secrets,
  names: string[],
  dir: string,
): Record<string, string> {
  const all = secrets.all.filter(({ name }) => names.includes(name));
  const [missing] = missingSecrets({ ...secrets, all });
  if (missing) throw new UserError(missing);
  return Object.fromEntries(all.map(({ variable, path, value = "" }) => {
    if (!path) return [variable, value];
    Deno.writeTextFileSync(join(dir, variable), value, { mode: 0o600 });
    return [variable, join(dir, variable)];
  }));
}
