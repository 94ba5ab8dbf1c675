// Hermes Agent, written from its documentation and never run. It takes a provider and MCP servers
// only from its home folder, so a turn that needs them gets a home of its own.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { parse, stringify } from "yaml";
import type { JsonObject } from "../../../../dsl/json.ts";
import { classify } from "../failure.ts";
import { TOKEN_KINDS } from "../pricing.ts";
import { amountAt, summarize, textAt } from "./fields.ts";
import {
  bindingKey,
  mcpEntries,
  option,
  promptWithSkills,
  PROVIDER_KEY,
  PROVIDER_VARIABLES,
  versionedUrl,
} from "./support.ts";
import type { Harness, Launch, Report, Turn } from "./types.ts";

const SKILLS_DIR = ".agents/skills";

function usersHome({ HOME, HERMES_HOME }: Record<string, string>): string {
  return HERMES_HOME ?? join(HOME, ".hermes");
}

function privateHome(turn: Turn): Omit<Launch, "argv"> {
  const { binding, model, servers } = turn;
  const users = (name: string) => join(usersHome(turn.env), name);
  const path = users("config.yaml");
  const config = (existsSync(path) && parse(Deno.readTextFileSync(path))) || {};
  config.mcp_servers = { ...config.mcp_servers, ...mcpEntries(servers) };
  if (binding) {
    const base_url = versionedUrl(binding);
    config.model = { provider: "custom", base_url, default: model, context_length: 128_000 };
  }
  return {
    files: { "hermes/config.yaml": stringify(config) },
    links: {
      "hermes/state.db": join(turn.keptDir, "hermes.db"),
      ...!binding && { "hermes/.env": users(".env"), "hermes/auth.json": users("auth.json") },
    },
    env: {
      HERMES_HOME: join(turn.turnDir, "hermes"),
      ...binding && { OPENAI_API_KEY: bindingKey(turn) },
    },
  };
}

function launch(turn: Turn): Launch {
  return {
    argv: [
      ...["hermes", "chat", "--query-file", "-", "--format", "stream-json", "--yolo"],
      ...option("-m", turn.model),
      ...option("--reasoning", turn.effort),
      ...option("--resume", turn.resume),
    ],
    stdin: promptWithSkills(turn, SKILLS_DIR),
    ...turn.binding || turn.servers.length > 0 ? privateHome(turn) : { env: {} },
  };
}

function decode(line: JsonObject, report: Report): void {
  // Compressing a conversation can change its id, so the last one counts.
  report.id = textAt(line, "session_id") ?? report.id;
  const text = textAt(line, "text") ?? "";
  if (line.type === "text") report.emit({ kind: "text", text });
  if (line.type === "tool_use") {
    const name = textAt(line, "name") ?? "tool";
    report.emit({ kind: "tool", name, summary: summarize(line.input) });
  }
  if (line.type !== "result") return;
  report.finished = true;
  report.text = text;
  const counts = TOKEN_KINDS.map((kind) => [kind, amountAt(line, `tokens.${kind}`)]);
  if (line.tokens) report.usage.set("turn", Object.fromEntries(counts));
  const error = textAt(line, "error");
  if (error) report.failure = classify(error, "transport");
}

function files(env: Record<string, string>) {
  const [conversations, auth, keys, config] = ["", "auth.json", ".env", "config.yaml"]
    .map((name) => join(usersHome(env), name));
  return { conversations, logins: [auth, keys], settings: [config] };
}

export default {
  name: "hermes",
  defaultModel: "claude-opus-4-6",
  launch,
  decode,
  profile: {
    install: "see https://github.com/NousResearch/hermes-agent",
    canDeny: () => false,
    canAllow: false,
    skillsDir: SKILLS_DIR,
    variables: new RegExp(`^(HERMES_(?!HOME$)|${PROVIDER_VARIABLES})`),
    files,
    missingLogin({ env }) {
      const { logins, settings } = files(env);
      if (Object.keys(env).some((name) => env[name] && PROVIDER_KEY.test(name))) return;
      if ([...logins, ...settings].some(existsSync)) return;
      return "run `hermes setup`, or set your provider's key, such as ANTHROPIC_API_KEY";
    },
  },
} satisfies Harness;
