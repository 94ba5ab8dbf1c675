// Claude Code.

import { join } from "node:path";
import type { Json, JsonObject } from "../../../../dsl/json.ts";
import { amountAt, at, entriesAt, listAt, textAt } from "../../../../dsl/json_paths.ts";
import { classify } from "../failure.ts";
import type { Usage } from "../pricing.ts";
import {
  bindingKey,
  mcpConfig,
  option,
  shielded,
  TOOL_TIMEOUT_SECS,
  toolEvent,
  unversionedUrl,
} from "./support.ts";
import type { Harness, Launch, Report, Turn } from "./types.ts";

/** Claude refuses to bypass permissions as root, so there its tools are allowed by name. */
const TOOLS =
  "Agent Bash Edit Glob Grep NotebookEdit Read Skill Task TodoWrite WebFetch WebSearch Write"
    .split(" ");

const RECENT = "model_usage_since_last_result";
const MODEL_ALIAS = /^(default|best|fable|opus|opusplan|sonnet|haiku)(\[\w+\])?$/;

function launch(turn: Turn): Launch {
  const { agent, binding, servers, budgetUsd } = turn;
  const named = agent.allowed_tools.length > 0 ? agent.allowed_tools : turn.root && TOOLS;
  const allowed = named && [...named, ...servers.map(({ name }) => `mcp__${name}`)];
  return {
    argv: [
      ...["claude", "-p", "--output-format", "stream-json", "--verbose"],
      "--include-partial-messages",
      ...["--permission-mode", allowed ? "dontAsk" : "bypassPermissions"],
      ...option("--allowedTools", allowed ? allowed.join(",") : undefined),
      ...option("--disallowedTools", agent.disallowed_tools.join(",")),
      ...option("--model", turn.model),
      ...option("--effort", turn.effort),
      ...option("--resume", turn.resume),
      ...option("--max-budget-usd", budgetUsd ? Math.max(budgetUsd, 1e-4).toFixed(4) : undefined),
      ...servers.length > 0
        ? ["--mcp-config", join(turn.turnDir, "mcp.json"), "--strict-mcp-config"]
        : [],
    ],
    stdin: turn.request.prompt,
    files: servers.length > 0 ? { "mcp.json": mcpConfig(servers) } : {},
    env: {
      DISABLE_AUTOUPDATER: "1",
      ...shielded(turn, "anthropic")?.env,
      ...servers.length > 0 &&
        { ENABLE_TOOL_SEARCH: "false", MCP_TOOL_TIMEOUT: String(TOOL_TIMEOUT_SECS * 1000) },
      ...binding?.url && { ANTHROPIC_BASE_URL: unversionedUrl(binding.url) },
      ...(binding?.url || turn.key) && {
        ANTHROPIC_API_KEY: bindingKey(turn),
        ANTHROPIC_AUTH_TOKEN: "",
        CLAUDE_CODE_OAUTH_TOKEN: "",
      },
    },
  };
}

function decode(line: JsonObject, report: Report): void {
  report.id = textAt(line, "session_id") ?? report.id;
  if (line.type === "assistant") readMessage(line, report);
  else if (line.type === "stream_event") readOutputCount(line, report);
  else if (line.type === "result") readResult(line, report);
  else if (line.subtype === "api_retry") {
    const message = `API error ${line.error_status ?? "(no answer)"}: ${line.error}`;
    report.emit({ kind: "retry", attempt: amountAt(line, "attempt"), message });
    // An expired login is refreshed on the first retry, so only a second refusal is final.
    const failure = classify(message, "transport");
    if (failure.ending === "fatal" && line.attempt !== 1) report.failure = failure;
  } else if (at(line, "rate_limit_info.status") === "rejected") {
    const resets = amountAt(line, "rate_limit_info.resetsAt");
    const retryAt = resets && resets * 1000;
    report.failure = { ending: "transport", message: "the usage limit is reached", retryAt };
  }
}

function readMessage(line: JsonObject, report: Report): void {
  const model = textAt(line, "message.model");
  if (model === "<synthetic>") return;
  for (const block of listAt(line, "message.content")) {
    const [text, thinking, name] = ["text", "thinking", "name"].map((key) => textAt(block, key));
    if (text) report.emit({ kind: "text", text });
    if (thinking) report.emit({ kind: "thinking", text: thinking });
    if (name) report.emit(toolEvent(name, at(block, "input")));
  }
  const usage = at(line, "message.usage");
  const id = textAt(line, "message.id") ?? String(report.usage.size);
  if (usage) report.usage.set(id, { model, oneCall: true, ...readTokens(usage) });
}

/** A message's own output count is stale. The true one follows it, in a `message_delta`. */
function readOutputCount(line: JsonObject, report: Report): void {
  const output = amountAt(line, "event.usage.output_tokens");
  if (output === undefined) return;
  const latest = [...report.usage.values()].at(-1);
  if (latest) latest.output = Math.max(output, latest.output ?? 0);
}

function readResult(line: JsonObject, report: Report): void {
  report.finished = true;
  report.text = textAt(line, "result") ?? "";
  const shares = turnUsage(line, report);
  if (shares.some((share) => share.usd || share.output)) {
    // They replace the counts of single messages. A subagent in the background brings further
    // results, each of which adds to the last.
    const earlier = line[RECENT]
      ? [...report.usage].filter(([key]) => key.startsWith("result "))
      : [];
    report.usage = new Map(earlier);
  }
  for (const share of shares) report.usage.set(`result ${report.usage.size}`, share);
  report.totals = { usd: amountAt(line, "total_cost_usd") };

  const subtype = textAt(line, "subtype") ?? "success";
  const message = report.text || listAt(line, "errors").join("; ") || subtype;
  const retryAt = report.failure?.retryAt;
  if (subtype === "error_max_budget_usd") report.failure = { ending: "aborted", message };
  else if (subtype.startsWith("error_max")) report.failure = { ending: "error", message };
  else if (line.is_error !== true && subtype === "success") report.failure = undefined;
  else if (retryAt) report.failure = { ending: "transport", message, retryAt };
  else report.failure = classify(message, "transport");
}

/** After a resume, `total_cost_usd` and `modelUsage` cover the whole conversation. */
function turnUsage(line: JsonObject, { before }: Report): Usage[] {
  const guessed = (share: Json) => at(share, "costBasis") === "unknown";
  const recent = entriesAt(line, RECENT).map(([model, share]) => ({
    model,
    input: amountAt(share, "inputTokens"),
    output: amountAt(share, "outputTokens"),
    cache_read: amountAt(share, "cacheReadInputTokens"),
    cache_write: amountAt(share, "cacheCreationInputTokens"),
    usd: guessed(share) ? undefined : amountAt(share, "costUSD") || undefined,
  }));
  if (line[RECENT]) return recent;

  // Older versions have only the totals, and in the oldest those start again at each resume.
  const tokens = readTokens(line.usage);
  const shares = entriesAt(line, "modelUsage").map(([, share]) => share);
  const total = amountAt(line, "total_cost_usd") ?? 0;
  const restarted = total < (before.usd ?? 0) ||
    shares.some((share) => at(share, "outputTokens") === tokens.output && shares.length === 1);
  const usd = restarted ? total : total - (before.usd ?? 0);
  return [{ ...tokens, usd: shares.some(guessed) ? undefined : usd || undefined }];
}

function readTokens(usage: Json | undefined): Usage {
  return {
    input: amountAt(usage, "input_tokens"),
    output: amountAt(usage, "output_tokens"),
    cache_read: amountAt(usage, "cache_read_input_tokens"),
    cache_write: amountAt(usage, "cache_creation_input_tokens"),
  };
}

export default {
  name: "claude",
  defaultModel: "claude-opus-4-6",
  launch,
  decode,
  profile: {
    install: "npm install -g @anthropic-ai/claude-code",
    pricesItself: (model = "") => MODEL_ALIAS.test(model),
    capsItself: true,
    canDeny: () => true,
    canAllow: true,
    skillsDir: ".claude/skills",
    variables: /^(ANTHROPIC_|CLAUDE_CODE_|CLOUD_ML_REGION$|DISABLE_(TELEMETRY|ERROR_REPORTING)$)/,
    offline: { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" },
    loginFolderVariable: "CLAUDE_SECURESTORAGE_CONFIG_DIR",
    files({ HOME, CLAUDE_CONFIG_DIR }) {
      const dir = CLAUDE_CONFIG_DIR ?? join(HOME, ".claude");
      return {
        conversations: join(dir, "projects"),
        logins: [join(dir, ".credentials.json")],
        settings: [join(dir, "settings.json"), join(CLAUDE_CONFIG_DIR ?? HOME, ".claude.json")],
      };
    },
    async missingLogin({ env, ask }) {
      if (env.ANTHROPIC_API_KEY || env.ANTHROPIC_AUTH_TOKEN || env.CLAUDE_CODE_OAUTH_TOKEN) return;
      if (!/"loggedIn":\s*false/.test(await ask("auth", "status"))) return;
      return "run `claude auth login`, or set ANTHROPIC_API_KEY";
    },
  },
} satisfies Harness;
