// Hermes Agent. It takes a provider, MCP servers and plugins only from its home folder, so each turn
// gets a home of its own, with the user's settings and links to the rest.

import { existsSync, globSync } from "node:fs";
import { join } from "node:path";
import { parse, stringify } from "yaml";
import type { JsonObject } from "../../../../dsl/json.ts";
import { amountAt, textAt } from "../../../../dsl/json_paths.ts";
import { textIfAny } from "../../../base/files.ts";
import { classify } from "../failure.ts";
import { TOKEN_KINDS } from "../pricing.ts";
import {
  bindingKey,
  KEY_VARIABLE,
  mcpEntries,
  option,
  promptWithSkills,
  PROVIDER,
  PROVIDER_KEY,
  PROVIDER_VARIABLES,
  TOOL_TIMEOUT_SECS,
  toolEvent,
  versionedUrl,
} from "./support.ts";
import type { Harness, Launch, Report, Turn } from "./types.ts";

const SKILLS_DIR = ".agents/skills";
const SHARED = ["skills", "memories", "SOUL.md", "plugins/*"];
const LOGINS = ["auth.json", ".env"];
/** The plugin swaps this for the prompt, so a model sees it only if the plugin is missing. */
const STAND_IN = "Use no tool, and reply only: this version of hermes did not load the plugin.";

/**
 * Hermes prints only its answer, and takes a prompt only as an argument, which is too short. This
 * plugin prints events and reads stdin. No hook sees a turn's error, or a side call such as a
 * summary, so two functions are wrapped.
 */
const PLUGIN = `import dataclasses, json, os, sys

out = os.dup(1)

def say(type, **fields):
    os.write(out, (json.dumps({"type": type, **fields}, default=str) + "\\n").encode())

def register(ctx):
    from agent import aux_accounting, conversation_loop, usage_pricing
    converse, record = conversation_loop.run_conversation, aux_accounting.record_aux_usage

    def run_conversation(agent, message, *args, **kwargs):
        if message != "${STAND_IN}":
            return converse(agent, message, *args, **kwargs)
        say("session", session_id=agent.session_id)
        result = converse(agent, sys.stdin.buffer.read().decode(), *args, **kwargs)
        failed = result.get("failed") or result.get("partial")
        say("result", session_id=agent.session_id, text=result.get("final_response"),
            error=failed and (result.get("error") or "the turn failed"))
        return result

    def record_aux_usage(response, *args, **kwargs):
        usage = usage_pricing.normalize_usage(getattr(response, "usage", None), provider=kwargs.get("provider"))
        say("usage", model=getattr(response, "model", None), usage=dataclasses.asdict(usage))
        return record(response, *args, **kwargs)

    conversation_loop.run_conversation = run_conversation
    aux_accounting.record_aux_usage = record_aux_usage
    ctx.register_hook("post_api_request", lambda model, usage, **_: say("usage", model=model, usage=usage))
    ctx.register_hook("pre_tool_call", lambda tool_name, args, **_: say("tool_use", name=tool_name, input=args))
`;

function usersHome({ HOME, HERMES_HOME }: Record<string, string>): string {
  return HERMES_HOME ?? join(HOME, ".hermes");
}

function config({ binding, effort, env, model, servers }: Turn): object {
  const users = parse(textIfAny(join(usersHome(env), "config.yaml"))) || {};
  // Its subagents run in the background, and would be cut off unreported when the turn ends.
  const disabled_toolsets = [...users.agent?.disabled_toolsets ?? [], "delegation"];
  return {
    ...users,
    agent: { ...users.agent, reasoning_effort: effort, disabled_toolsets },
    plugins: { ...users.plugins, enabled: [...users.plugins?.enabled ?? [], PROVIDER] },
    mcp_servers: { ...users.mcp_servers, ...mcpEntries(servers, { timeout: TOOL_TIMEOUT_SECS }) },
    mcp_discovery_timeout: 60,
    // A provider with a name, since hermes sends OPENAI_API_KEY to OpenAI's hosts alone.
    ...binding && {
      model: { provider: PROVIDER, default: model, context_length: 128_000 },
      providers: { [PROVIDER]: { base_url: versionedUrl(binding), key_env: KEY_VARIABLE } },
    },
  };
}

function launch(turn: Turn): Launch {
  const { binding, env } = turn;
  const home = usersHome(env);
  const shared = [...globSync(SHARED, { cwd: home }), ...binding ? [] : LOGINS]
    .map((name) => [`hermes/${name}`, join(home, name)]);
  return {
    argv: [
      ...["hermes", "chat", "--quiet", "--query", STAND_IN, "--yolo"],
      ...option("-m", turn.model),
      ...option("--resume", turn.resume),
    ],
    stdin: promptWithSkills(turn, SKILLS_DIR),
    files: {
      "hermes/config.yaml": stringify(config(turn)),
      [`hermes/plugins/${PROVIDER}/plugin.yaml`]: `name: ${PROVIDER}\n`,
      [`hermes/plugins/${PROVIDER}/__init__.py`]: PLUGIN,
    },
    links: { "hermes/state.db": join(turn.keptDir, "hermes.db"), ...Object.fromEntries(shared) },
    env: {
      HERMES_HOME: join(turn.turnDir, "hermes"),
      ...binding && { [KEY_VARIABLE]: bindingKey(turn) },
    },
  };
}

function decode(line: JsonObject, report: Report): boolean | void {
  // What follows the result is hermes's own print of the answer, which may be JSON too.
  if (report.finished && line.type !== "usage") return false;
  // Compressing a conversation can change its id, so the last one counts.
  report.id = textAt(line, "session_id") ?? report.id;
  if (line.type === "usage" && line.usage) {
    const counts = TOKEN_KINDS.map((kind) => [kind, amountAt(line, `usage.${kind}_tokens`)]);
    const usage = { ...Object.fromEntries(counts), model: textAt(line, "model"), oneCall: true };
    report.usage.set(String(report.usage.size), usage);
  } else if (line.type === "tool_use") {
    report.emit(toolEvent(textAt(line, "name"), line.input));
  } else if (line.type === "result") {
    const error = textAt(line, "error");
    report.finished = true;
    if (error) report.failure = classify(error, "transport");
    else report.emit({ kind: "text", text: report.text = textAt(line, "text") ?? "" });
  }
}

function files(env: Record<string, string>) {
  const home = usersHome(env);
  const logins = LOGINS.map((name) => join(home, name));
  const programs = ["hermes-agent", "node", "bin"].map((name) => join(home, name));
  return { conversations: home, logins, settings: [join(home, "config.yaml")], programs };
}

export default {
  name: "hermes",
  defaultModel: "claude-opus-4-6",
  launch,
  decode,
  profile: {
    install: "pipx install 'hermes-agent[mcp]'",
    canDeny: () => false,
    canAllow: false,
    skillsDir: SKILLS_DIR,
    variables: new RegExp(`^(HERMES_(?!HOME$)|${PROVIDER_VARIABLES})`),
    offline: { HERMES_DISABLE_LAZY_INSTALLS: "1" },
    files,
    missingLogin({ env }) {
      const { logins, settings } = files(env);
      if (Object.keys(env).some((name) => env[name] && PROVIDER_KEY.test(name))) return;
      if ([...logins, ...settings].some(existsSync)) return;
      return "run `hermes setup`, or set your provider's key, such as ANTHROPIC_API_KEY";
    },
  },
} satisfies Harness;
