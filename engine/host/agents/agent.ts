import { join } from "node:path";
import { SESSIONS_FILE } from "../../journal/layout.ts";
import type { Manifest } from "../../pack/manifest/mod.ts";
import { localBackend } from "./backends/local.ts";
import type { Backend } from "./backends/types.ts";
import type { ToolServers } from "./broker/mod.ts";
import { resolveSecrets } from "./secrets.ts";
import { type Conversation, SessionStore } from "./sessions.ts";
import { choicesFor, chooseBackend, isScripted, resolveSettings, usesApi } from "./settings.ts";
import { runTurn } from "./turn.ts";
import type { Agent, AgentContext, AgentOptions, TurnRequest, TurnResult } from "./types.ts";

export function openAgent(manifest: Manifest, options: AgentOptions): Agent {
  const context: AgentContext = {
    ...options,
    manifest,
    backend: chooseBackend(manifest.agent, options.overrides),
    secrets: resolveSecrets(manifest, options.env),
  };
  const sessions = new SessionStore(join(options.stateDir, SESSIONS_FILE));
  const servesTools = manifest.agent.broker.enabled || Object.keys(manifest.mcp).length > 0;
  let backend: Promise<Backend> | undefined;
  let servers: Promise<ToolServers> | undefined;

  async function runProgram(request: TurnRequest, conversation?: Conversation) {
    if (servesTools) servers ??= import("./broker/mod.ts").then((m) => new m.ToolServers(context));
    return await runTurn(context, request, {
      settings: await resolveSettings(context, request),
      backend: await (backend ??= loadBackend(context)),
      servers: await servers,
      conversation,
    });
  }

  async function turn(request: TurnRequest): Promise<TurnResult> {
    const { session, follow } = request;
    const conversation = follow?.conversation ?? (session && sessions.before(session));
    const result = usesApi(context, request)
      ? await (await import("./api/mod.ts")).apiTurn(context, request, conversation)
      : await runProgram(request, conversation);
    if (session && result.conversation) sessions.save(session, result.conversation);
    return result;
  }

  return {
    paid: !isScripted(manifest.agent, context.backend),
    toolless: usesApi(context, {}),
    mayForget: ["api", "acp"].includes(choicesFor(context, {}).name),
    models: choicesFor(context, {}).models,
    turn,
    async check(turns, { ceiling }) {
      const { checkTurns } = await import("./check.ts");
      return checkTurns(context, await (backend ??= loadBackend(context)), turns, { ceiling });
    },
    async close() {
      await (await servers)?.close();
    },
  };
}

async function loadBackend(context: AgentContext): Promise<Backend> {
  switch (context.backend) {
    case "sandbox":
      return (await import("./backends/sandbox.ts")).sandboxBackend(context);
    case "openshell":
      return (await import("./backends/openshell/mod.ts")).openshellBackend(context);
    default:
      return localBackend(context);
  }
}
