// OpenAI's Codex CLI. A turn's settings go on its command line, over the user's config.toml.

import { join } from "node:path";
import type { Json, JsonObject } from "../../../../dsl/json.ts";
import { at, listAt, textAt } from "../../../../dsl/json_paths.ts";
import { textIfAny } from "../../../base/files.ts";
import { classify } from "../failure.ts";
import { readFinalUsage, watchUsage } from "./codex_usage.ts";
import {
  bindingKey,
  KEY_VARIABLE,
  option,
  promptWithSkills,
  PROVIDER,
  shielded,
  summarize,
  TOOL_TIMEOUT_SECS,
  toolEvent,
  versionedUrl,
} from "./support.ts";
import type { Harness, Launch, Report, Turn } from "./types.ts";

const SKILLS_DIR = ".agents/skills";
const WEB_TOOL = /^web_?(search|fetch)$/i;
const SHELL_TOOL = /^(bash|shell)$/i;
const MCP_TOOL = /^mcp__.+__./;

const tokenVariable = (index: number) => `CRUCIBLE_MCP_TOKEN_${index}`;

/** Settings for this turn alone, by their dotted keys in config.toml. */
function settings({ agent, binding, effort, servers }: Turn): Record<string, unknown> {
  const denied = agent.disallowed_tools;
  const under = (table: string, entries: object) =>
    Object.entries(entries).map(([key, value]) => [`${table}.${key}`, value]);
  const provider = binding?.url && under(`model_providers.${PROVIDER}`, {
    name: PROVIDER,
    base_url: versionedUrl(binding),
    env_key: KEY_VARIABLE,
    wire_api: "responses",
  });
  return {
    model_reasoning_effort: effort,
    // Only the main conversation reports its tokens, so a subagent would spend unseen.
    "agents.enabled": false,
    // Otherwise a server that is down is tried for ever.
    "features.unbounded_connection_retries": false,
    ...denied.some((tool) => WEB_TOOL.test(tool)) && { web_search: "disabled" },
    ...denied.some((tool) => SHELL_TOOL.test(tool)) && { "features.shell_tool": false },
    ...provider && { model_provider: PROVIDER, ...Object.fromEntries(provider) },
    ...Object.fromEntries(servers.flatMap(({ name, url }, index) =>
      under(`mcp_servers.${name}`, {
        url,
        bearer_token_env_var: tokenVariable(index),
        required: true,
        tool_timeout_sec: TOOL_TIMEOUT_SECS,
        disabled_tools: denied.flatMap((tool) => tool.split(`mcp__${name}__`).slice(1)),
      })
    )),
  };
}

function launch(turn: Turn): Launch {
  const { auth, api_key_env } = turn.agent.codex;
  const own = shielded(turn, "openai", [api_key_env]);
  const env = { ...turn.env, ...own?.env };
  const key = turn.key ?? (auth === "chatgpt" ? "" : env[api_key_env] || undefined);
  const routed = own && auth !== "chatgpt" && (key || env.CODEX_API_KEY);
  const all = { ...settings(turn), ...routed && { openai_base_url: own.url } };
  return {
    argv: [
      ...["codex", "exec", ...option("resume", turn.resume), "--json", "--skip-git-repo-check"],
      "--dangerously-bypass-approvals-and-sandbox",
      ...option("-m", turn.model),
      ...Object.entries(all).flatMap(([k, v]) => ["-c", `${k}=${JSON.stringify(v)}`]),
      "-",
    ],
    stdin: promptWithSkills(turn, SKILLS_DIR),
    env: {
      ...own?.env,
      ...own && !routed && { OPENAI_BASE_URL: "" },
      ...turn.binding?.url
        ? { [KEY_VARIABLE]: bindingKey(turn) }
        : key !== undefined && { CODEX_API_KEY: key },
      ...Object.fromEntries(turn.servers.map(({ token }, index) => [tokenVariable(index), token])),
    },
  };
}

function decode(line: JsonObject, report: Report): void {
  const message = textAt(line, "error.message") ?? textAt(line, "message") ?? "the turn failed";
  switch (line.type) {
    case "thread.started":
      report.id = textAt(line, "thread_id");
      return;
    case "item.started":
    case "item.completed":
      return readItem(line, report);
    case "turn.completed":
      report.finished = true;
      report.failure = undefined;
      if (line.usage) readFinalUsage(line.usage, report);
      return;
    case "error":
      if (message.startsWith("Reconnecting")) return report.emit({ kind: "retry", message });
      report.failure = classify(message, "transport");
      return;
    case "turn.failed":
      report.finished = true;
      report.failure = classify(message, "transport");
  }
}

function readItem({ type, item }: JsonObject, report: Report): void {
  const text = textAt(item, "text") ?? textAt(item, "message") ?? "";
  const tool = (name: string, input?: Json) => report.emit(toolEvent(name, input));
  switch (`${type} ${at(item, "type")}`) {
    case "item.started command_execution":
      return tool("shell", item);
    case "item.started mcp_tool_call":
      return tool(`mcp__${at(item, "server")}__${at(item, "tool")}`, at(item, "arguments"));
    case "item.completed file_change":
      return tool("edit", listAt(item, "changes").map(summarize).join(", "));
    case "item.completed web_search":
      return tool("web_search", at(item, "query"));
    case "item.completed reasoning":
      return report.emit({ kind: "thinking", text });
    case "item.completed error":
      return report.emit({ kind: "log", text });
    case "item.completed agent_message":
      report.text = text;
      return report.emit({ kind: "text", text });
  }
}

function files({ HOME, CODEX_HOME }: Record<string, string>) {
  const dir = CODEX_HOME ?? join(HOME, ".codex");
  const [conversations, login, config] = ["sessions", "auth.json", "config.toml"]
    .map((name) => join(dir, name));
  return { conversations, logins: [login], settings: [config] };
}

export default {
  name: "codex",
  defaultModel: "gpt-5.6-sol",
  launch,
  decode,
  watch: watchUsage,
  profile: {
    install: "npm install -g @openai/codex",
    canDeny: (tool) => [WEB_TOOL, SHELL_TOOL, MCP_TOOL].some((known) => known.test(tool)),
    canAllow: false,
    skillsDir: SKILLS_DIR,
    variables: /^(OPENAI_|CODEX_API_KEY$)/,
    files,
    async missingLogin({ env, agent: { codex: { auth, api_key_env } }, ask }) {
      if (auth !== "chatgpt" && (env[api_key_env] || env.CODEX_API_KEY)) return;
      if (auth === "api") return `set ${api_key_env}, as [agent.codex].auth is "api"`;
      const [config] = files(env).settings;
      // A provider of the user's own has a key of its own.
      if (/^\s*model_provider\s*=/m.test(textIfAny(config))) return;
      if (!/not logged in/i.test(await ask("login", "status"))) return;
      return `run \`codex login\`${auth === "auto" ? `, or set ${api_key_env}` : ""}`;
    },
  },
} satisfies Harness;
