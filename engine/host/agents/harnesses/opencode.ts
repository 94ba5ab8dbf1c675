// opencode. A turn's settings go in OPENCODE_CONFIG_CONTENT, which it merges over the user's own.

import { existsSync } from "node:fs";
import { join } from "node:path";
import type { JsonObject } from "../../../../dsl/json.ts";
import { amountAt, at, textAt } from "../../../../dsl/json_paths.ts";
import { retryAfterMs } from "../../../base/http/retry.ts";
import { classify } from "../failure.ts";
import {
  bindingKey,
  KEY_VARIABLE,
  mcpEntries,
  option,
  PROVIDER,
  PROVIDER_KEY,
  PROVIDER_VARIABLES,
  shieldedProviders,
  TOOL_TIMEOUT_SECS,
  toolEvent,
  unversionedUrl,
  versionedUrl,
} from "./support.ts";
import type { Harness, Launch, Report, Turn } from "./types.ts";

const CLIENTS = {
  messages: "@ai-sdk/anthropic",
  chat_completions: "@ai-sdk/openai-compatible",
  responses: "@ai-sdk/openai",
};

/** One permission, `edit`, covers every tool that writes a file. */
function permissionName(tool: string): string {
  if (tool.startsWith("mcp__")) return tool.slice("mcp__".length).replace("__", "_");
  return tool.toLowerCase().replace(/^write$/, "edit");
}

function config(
  { agent, binding, effort, env, model = "", servers }: Turn,
  urls: [string, string][],
): object {
  const inherited = JSON.parse(env.OPENCODE_CONFIG_CONTENT || "{}");
  // Only the main session reports its tokens, so the subagent of a `task` would spend unseen.
  const denied = ["task", ...agent.disallowed_tools].map((tool) => [permissionName(tool), "deny"]);
  const variant = binding?.protocol === "messages" ? { effort } : { reasoningEffort: effort };
  const provider = binding && {
    npm: CLIENTS[binding.protocol],
    options: { baseURL: versionedUrl(binding), apiKey: `{env:${KEY_VARIABLE}}` },
    models: { [model]: { reasoning: true, variants: { [effort]: variant } } },
  };
  const routes = urls.map(([name, url]) => [
    name,
    { options: { baseURL: name === "anthropic" ? `${unversionedUrl(url)}/v1` : url } },
  ]);
  const remote = { type: "remote", oauth: false, timeout: TOOL_TIMEOUT_SECS * 1000 };
  return {
    ...inherited,
    autoupdate: false,
    share: "disabled",
    mcp: { ...inherited.mcp, ...mcpEntries(servers, remote) },
    permission: { ...inherited.permission, ...Object.fromEntries(denied) },
    ...urls.length > 0 && { provider: { ...Object.fromEntries(routes), ...inherited.provider } },
    ...provider && { enabled_providers: [PROVIDER], provider: { [PROVIDER]: provider } },
  };
}

function launch(turn: Turn): Launch {
  const shields = shieldedProviders(turn, files(turn.env).logins[0]);
  return {
    argv: [
      ...["opencode", "run", "--format", "json", "--pure", "--auto", "--title", "crucible"],
      ...option("-m", turn.binding ? `${PROVIDER}/${turn.model}` : turn.model),
      ...option("--variant", turn.effort),
      ...option("--session", turn.resume),
    ],
    stdin: turn.request.prompt,
    env: {
      ...shields.env,
      OPENCODE_CONFIG_CONTENT: JSON.stringify(config(turn, shields.urls)),
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      ...turn.binding && { [KEY_VARIABLE]: bindingKey(turn) },
    },
  };
}

function decode(line: JsonObject, report: Report): void {
  const { part } = line;
  const text = textAt(part, "text") ?? "";
  report.id = textAt(line, "sessionID") ?? report.id;
  switch (line.type) {
    case "step_start":
      report.finished = false;
      return;
    case "text":
      report.text = text;
      return report.emit({ kind: "text", text });
    case "reasoning":
      return report.emit({ kind: "thinking", text });
    case "tool_use":
      return report.emit(toolEvent(textAt(part, "tool"), at(part, "state.input")));
    case "step_finish": {
      const count = (name: string) => amountAt(part, `tokens.${name}`) ?? 0;
      report.finished = at(part, "reason") !== "tool-calls";
      report.usage.set(textAt(part, "id") ?? String(report.usage.size), {
        input: count("input"),
        output: count("output") + count("reasoning"),
        cache_read: count("cache.read"),
        cache_write: count("cache.write"),
        oneCall: true,
        usd: amountAt(part, "cost") || undefined,
      });
      return;
    }
    case "error": {
      const data = at(line, "error.data");
      const waitMs = retryAfterMs(textAt(data, "responseHeaders.retry-after"));
      const words = [at(line, "error.name"), at(data, "statusCode"), at(data, "message")];
      const hint = waitMs && `(retry in ${Math.ceil(waitMs / 1000)}s)`;
      const message = [...words, hint].filter(Boolean).join(" ");
      report.finished = true;
      report.failure = classify(message, "transport");
    }
  }
}

function files({ HOME = "/", XDG_DATA_HOME, XDG_CONFIG_HOME }: Record<string, string>) {
  const data = join(XDG_DATA_HOME ?? join(HOME, ".local/share"), "opencode");
  const config = join(XDG_CONFIG_HOME ?? join(HOME, ".config"), "opencode/opencode");
  return {
    conversations: data,
    logins: [join(data, "auth.json")],
    settings: [`${config}.json`, `${config}.jsonc`],
  };
}

export default {
  name: "opencode",
  launch,
  decode,
  profile: {
    install: "npm install -g opencode-ai",
    pricesItself: (model) => model === undefined,
    canDeny: (tool) => !tool.includes("("),
    canAllow: false,
    skillsDir: ".agents/skills",
    variables: new RegExp(`^(OPENCODE_|${PROVIDER_VARIABLES})`),
    offline: { OPENCODE_DISABLE_LSP_DOWNLOAD: "1" },
    files,
    missingLogin({ env }) {
      const { logins, settings } = files(env);
      const set = Object.keys(env).filter((name) => env[name]);
      if (set.some((name) => PROVIDER_KEY.test(name) || name.startsWith("OPENCODE_CONFIG"))) return;
      if ([...logins, ...settings].some(existsSync)) return;
      return "run `opencode auth login`, or set your provider's key, such as ANTHROPIC_API_KEY";
    },
  },
} satisfies Harness;
