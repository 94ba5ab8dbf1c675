// pi. A turn's provider and MCP servers go in an extension, so the user's settings stay untouched.
// It exits 0 even when every request failed.

import { join } from "node:path";
import type { Json, JsonObject } from "../../../../dsl/json.ts";
import { amountAt, at, listAt, textAt } from "../../../../dsl/json_paths.ts";
import { classify } from "../failure.ts";
import {
  bindingKey,
  KEY_VARIABLE,
  mcpEntries,
  option,
  PROVIDER,
  PROVIDER_VARIABLES,
  shieldedProviders,
  TOOL_TIMEOUT_SECS,
  toolEvent,
  unversionedUrl,
  versionedUrl,
} from "./support.ts";
import type { Harness, Launch, Report, Turn } from "./types.ts";

const SKILLS_DIR = ".pi/skills";
const APIS = {
  messages: "anthropic-messages",
  chat_completions: "openai-completions",
  responses: "openai-responses",
};

function extension({ binding, model, servers }: Turn, urls: [string, string][]): string {
  const call = (method: string, ...args: unknown[]) => `pi.${method}(...${JSON.stringify(args)});`;
  const entries = mcpEntries(servers, { exposure: "direct", timeout: TOOL_TIMEOUT_SECS });
  const calls = Object.entries(entries).map((entry) => call("registerMcpServer", ...entry));
  for (const [name, url] of urls) {
    const baseUrl = name === "anthropic" ? unversionedUrl(url) : url;
    calls.push(call("registerProvider", name, { baseUrl }));
  }
  if (binding) {
    calls.push(call("registerProvider", PROVIDER, {
      baseUrl: binding.protocol === "messages"
        ? unversionedUrl(binding.url)
        : versionedUrl(binding),
      api: APIS[binding.protocol],
      apiKey: `$${KEY_VARIABLE}`,
      // pi wants every field. With no cost of its own, the turn is priced by Crucible.
      models: [{
        id: model,
        name: model,
        reasoning: true,
        input: ["text"],
        contextWindow: 128_000,
        maxTokens: 16_384,
        cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
      }],
    }));
  }
  return `export default function (pi) {\n${calls.join("\n")}\n}\n`;
}

function launch(turn: Turn): Launch {
  const { agent, binding } = turn;
  const shields = shieldedProviders(turn, files(turn.env).logins[0]);
  const extended = Boolean(binding) || shields.urls.length > 0 || turn.servers.length > 0;
  const names = (tools: string[]) =>
    tools.map((tool) => tool.startsWith("mcp__") ? tool : tool.toLowerCase()).join(",");
  return {
    argv: [
      ...["pi", "-p", "--mode", "json"],
      ...option("--model", binding ? `${PROVIDER}/${turn.model}` : turn.model),
      ...option("--thinking", turn.effort),
      ...option("--session", turn.resume),
      ...option("--tools", names(agent.allowed_tools)),
      ...option("--exclude-tools", names(agent.disallowed_tools)),
      ...option("--skill", agent.toolbox_dir && SKILLS_DIR),
      ...extended ? ["--extension", join(turn.turnDir, "crucible.js")] : [],
    ],
    stdin: turn.request.prompt,
    files: extended ? { "crucible.js": extension(turn, shields.urls) } : {},
    env: {
      ...shields.env,
      PI_SKIP_VERSION_CHECK: "1",
      ...binding && { [KEY_VARIABLE]: bindingKey(turn) },
    },
  };
}

function decode(line: JsonObject, report: Report): void {
  switch (line.type) {
    case "session":
      report.id = textAt(line, "id");
      return;
    case "tool_execution_start":
      return report.emit(toolEvent(textAt(line, "toolName"), line.args));
    case "auto_retry_start": {
      const message = textAt(line, "errorMessage") ?? "";
      report.finished = false;
      return report.emit({ kind: "retry", attempt: amountAt(line, "attempt"), message });
    }
    case "message_end":
      countUsage(line.message, report);
      if (at(line, "message.role") === "assistant") readMessage(line, report);
      return;
    case "compaction_end":
      return countUsage(line.result, report);
    case "entry_appended":
      // Such as a call that keeps the prompt cache warm.
      return countUsage(line.entry, report);
  }
}

/** Answers, tool results, summaries and entries of the session all give their usage in one way. */
function countUsage(source: Json | undefined, report: Report): void {
  if (!at(source, "usage")) return;
  report.usage.set(String(report.usage.size), {
    model: textAt(source, "model"),
    input: amountAt(source, "usage.input"),
    output: amountAt(source, "usage.output"),
    cache_read: amountAt(source, "usage.cacheRead"),
    cache_write: amountAt(source, "usage.cacheWrite"),
    usd: amountAt(source, "usage.cost.total") || undefined,
    oneCall: true,
  });
}

function readMessage({ message }: JsonObject, report: Report): void {
  for (const block of listAt(message, "content")) {
    const [text, thinking] = [textAt(block, "text"), textAt(block, "thinking")];
    if (thinking) report.emit({ kind: "thinking", text: thinking });
    if (text) report.emit({ kind: "text", text: report.text = text });
  }
  const reason = textAt(message, "stopReason");
  const failed = reason === "error" || reason === "aborted";
  report.finished = reason !== "toolUse";
  report.failure = failed
    ? classify(textAt(message, "errorMessage") ?? reason, "transport")
    : undefined;
}

function files({ HOME = "/", PI_CODING_AGENT_DIR }: Record<string, string>) {
  const dir = PI_CODING_AGENT_DIR ?? join(HOME, ".pi/agent");
  return {
    conversations: join(dir, "sessions"),
    logins: [join(dir, "auth.json")],
    settings: [join(dir, "settings.json"), join(dir, "models.json")],
  };
}

export default {
  name: "pi",
  launch,
  decode,
  profile: {
    install: "npm install -g @earendil-works/pi-coding-agent (it needs Node.js 22.19 or later)",
    pricesItself: (model) => model === undefined,
    canDeny: (tool) => !tool.includes("("),
    canAllow: true,
    skillsDir: SKILLS_DIR,
    variables: new RegExp(`^(PI_OFFLINE$|${PROVIDER_VARIABLES})`),
    files,
    async missingLogin({ ask }) {
      if (!/no models available/i.test(await ask("--offline", "--list-models"))) return;
      return "start `pi` and type /login, or set your provider's key, such as ANTHROPIC_API_KEY";
    },
  },
} satisfies Harness;
