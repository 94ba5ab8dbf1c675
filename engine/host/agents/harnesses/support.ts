// What the harnesses' command lines have in common.

import type { Json } from "../../../../dsl/json.ts";
import { textAt } from "../../../../dsl/json_paths.ts";
import type { Env } from "../../../base/env.ts";
import { textIfAny } from "../../../base/files.ts";
import type { AgentBinding } from "../../../base/inference/mod.ts";
import { PROVIDERS } from "../../../base/inference/providers.ts";
import { clip } from "../../../base/text/format.ts";
import type { AgentEvent } from "../../../journal/agent_events.ts";
import type { McpServer, Turn } from "./types.ts";

/** The provider that a binding becomes in a harness's settings, and the variable with its key. */
export const PROVIDER = "crucible";
export const KEY_VARIABLE = "CRUCIBLE_AGENT_KEY";
/** A broker command or a measurement may run far longer than a harness would wait by default. */
export const TOOL_TIMEOUT_SECS = 4 * 3600;

/** The variables through which a multi-provider harness finds a key. */
export const PROVIDER_KEY = /^(?!AWS_)\w+_API_KEY$|^ANTHROPIC_(AUTH|OAUTH)_TOKEN$/;
/** Of those, the ones a sandbox lets through: a key to any other service stays outside. */
export const PROVIDER_VARIABLES =
  "(ANTHROPIC|OPENAI|AZURE_OPENAI|OPENROUTER|GEMINI|GROQ|DEEPSEEK|MISTRAL|XAI)_";

/** `[flag, value]`, or nothing when there is no value. */
export function option(flag: string, value: string | undefined): string[] {
  return value ? [flag, value] : [];
}

/** The prompt, pointing to the toolbox, for a harness that may not list a workspace's skills. */
export function promptWithSkills({ request, agent }: Turn, skillsDir: string): string {
  if (!agent.toolbox_dir) return request.prompt;
  return `${request.prompt}\n\nSkills for this work are in ${skillsDir}/*/SKILL.md.\n`;
}

/** The binding's address up to and including its version, as OpenAI clients want it. */
export function versionedUrl({ url, protocol }: Pick<AgentBinding, "url" | "protocol">): string {
  if (protocol === "messages") return `${unversionedUrl(url)}/v1`;
  const base = (url ?? "https://api.openai.com").replace(
    /\/(responses|chat\/completions)?\/?$/,
    "",
  );
  return new URL(base).pathname === "/" ? `${base}/v1` : base;
}

/** The address of a Messages API without its version, as Anthropic clients want it. */
export function unversionedUrl(url = "https://api.anthropic.com"): string {
  return url.replace(/(\/v1(\/messages)?)?\/?$/, "");
}

/**
 * The key for the binding. One with an address of its own and no key gets a placeholder, so that
 * the user's key to some other service is never sent there.
 */
export function bindingKey({ binding, key, env }: Turn): string {
  const usual = binding?.protocol === "messages" ? env.ANTHROPIC_API_KEY : env.OPENAI_API_KEY;
  return key ?? (binding?.url ? undefined : usual) ?? "none";
}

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

const KEYS = {
  anthropic: ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"],
  openai: ["OPENAI_API_KEY", "CODEX_API_KEY"],
};

export function providerUrl(name: keyof typeof KEYS, env: Env): string {
  return env[PROVIDERS[name].urlEnv!] || PROVIDERS[name].url;
}

/**
 * Stand-ins for the provider's keys in the turn's environment, and the address that takes them.
 * Nothing if the turn has no such key or no gateway, or if its binding has the key.
 */
export function shielded(
  { shield, env, key, binding }: Turn,
  name: keyof typeof KEYS,
  more: string[] = [],
): { url: string; env: Env } | undefined {
  const held = [...new Set([...KEYS[name], ...more])].filter((variable) => env[variable]);
  if (!shield || key || binding?.url || held.length === 0) return undefined;
  const given = held.map((variable) => shield({ url: providerUrl(name, env), key: env[variable] }));
  const { url } = given[0];
  const standIns = Object.fromEntries(held.map((variable, index) => [variable, given[index].key]));
  return { url, env: { ...standIns, [PROVIDERS[name].urlEnv!]: url } };
}

/** The same for both providers of a harness that has many. A stored login would beat a stand-in. */
export function shieldedProviders(
  turn: Turn,
  login: string,
): { urls: [provider: string, url: string][]; env: Env } {
  // A harness may leave an empty object there.
  const names = turn.binding || /\w/.test(textIfAny(login)) ? [] : ["anthropic", "openai"] as const;
  const found = names.flatMap((name) =>
    [shielded(turn, name) ?? []].flat().map((it) => ({ name, ...it }))
  );
  return {
    urls: found.map(({ name, url }) => [name, url]),
    env: Object.assign({}, ...found.map(({ env }) => env)),
  };
}

/** One line about a tool's input: its command or path, else its JSON. */
export function summarize(input: Json | undefined): string {
  const named = ["command", "cmd", "file_path", "filePath", "path", "pattern", "url"]
    .map((key) => textAt(input, key)).find(Boolean);
  const text = named ?? (typeof input === "string" ? input : JSON.stringify(input ?? {}));
  return clip(text.replace(/\s+/g, " "), 200);
}

export function toolEvent(name: string | undefined, input: Json | undefined): AgentEvent {
  return { kind: "tool", name: name ?? "tool", summary: summarize(input) };
}
