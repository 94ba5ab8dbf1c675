// One turn in the Agent Client Protocol: open a session, choose its model, send the prompt, and
// report what the agent says until it answers.

import * as acp from "@agentclientprotocol/sdk/unstable";
import { messageOf, UserError } from "../../../../dsl/errors.ts";
import type { Json } from "../../../../dsl/json.ts";
import { amountAt, listAt, textAt } from "../../../../dsl/json_paths.ts";
import { VERSION } from "../../../base/version.ts";
import { classify, type Failure } from "../failure.ts";
import type { Usage } from "../pricing.ts";
import { promptWithSkills, toolEvent } from "./support.ts";
import type { Report, Turn } from "./types.ts";

const NEEDS_LOGIN = -32000;
const NO_SUCH_METHOD = -32601;

interface Session {
  sessionId: string;
  resumed?: boolean;
  configOptions?: acp.SessionConfigOption[] | null;
}

/** Never throws: how it ended is in the turn's report. */
export async function converse(stream: acp.Stream, turn: Turn): Promise<void> {
  const { report } = turn;
  const updates = new Updates(report);
  const client = acp.client({ name: "crucible" })
    .onRequest("session/request_permission", ({ params }) => allow(params))
    .onNotification("session/update", ({ params }) => updates.read(params.update));
  try {
    await client.connectWith(stream, async (agent) => {
      const { agentInfo, agentCapabilities = {} } = await greet(agent);
      const session = await openSession(agent, agentCapabilities, turn);
      report.id = session.sessionId;
      const model = await configure(agent, session, turn);
      updates.begin(model, session.resumed ? report.before.usd : 0);
      const answer = await agent.request("session/prompt", {
        sessionId: session.sessionId,
        prompt: [{ type: "text", text: promptWithSkills(turn, ".agents/skills") }],
      });
      updates.end(answer, agentInfo?.name);
      if (answer.stopReason === "end_turn") return;
      report.failure = { ending: "error", message: `the agent stopped: ${answer.stopReason}` };
    });
  } catch (error) {
    updates.flush();
    report.failure = sessionFailure(error);
  }
  report.finished = true;
}

/** A turn never waits for a person. "Always" could be saved in the user's settings. */
function allow({ options }: acp.RequestPermissionRequest): acp.RequestPermissionResponse {
  const chosen = options.find(({ kind }) => kind === "allow_once") ??
    options.find(({ kind }) => kind === "allow_always");
  const { optionId } = chosen ?? {};
  return { outcome: optionId ? { outcome: "selected", optionId } : { outcome: "cancelled" } };
}

async function greet(agent: acp.ClientContext): Promise<acp.InitializeResponse> {
  const greeting = await agent.request("initialize", {
    protocolVersion: acp.PROTOCOL_VERSION,
    clientCapabilities: {},
    clientInfo: { name: "crucible", version: VERSION },
  });
  const { protocolVersion } = greeting;
  if (protocolVersion !== acp.PROTOCOL_VERSION) {
    throw new UserError(
      `the agent speaks version ${protocolVersion} of the protocol, not ${acp.PROTOCOL_VERSION}`,
    );
  }
  return greeting;
}

async function openSession(
  agent: acp.ClientContext,
  can: acp.AgentCapabilities,
  turn: Turn,
): Promise<Session> {
  const log = (text: string) => turn.report.emit({ kind: "log", text });
  if (turn.servers.length > 0 && !can.mcpCapabilities?.http) {
    throw new UserError("the pack has MCP servers, and the agent cannot use them over HTTP");
  }
  const mcpServers = turn.servers.map(({ name, url, token }) => (
    {
      type: "http" as const,
      name,
      url,
      headers: [{ name: "Authorization", value: `Bearer ${token}` }],
    }
  ));
  const place = { cwd: turn.env.PWD, mcpServers };
  const sessionId = turn.resume;
  if (sessionId) {
    try {
      if (!can.sessionCapabilities?.resume && !can.loadSession) throw new Error("it keeps none");
      const method = can.sessionCapabilities?.resume ? "session/resume" : "session/load";
      return { ...await agent.request(method, { sessionId, ...place }), sessionId, resumed: true };
    } catch (error) {
      log(`starting a new conversation, as the agent cannot open the last: ${messageOf(error)}`);
    }
  }
  return await agent.request("session/new", place);
}

/** Returns the model that the session then has, if that is known. */
async function configure(
  agent: acp.ClientContext,
  { sessionId, configOptions }: Session,
  { model, effort }: Turn,
): Promise<string | undefined> {
  const selector = (category: string) => {
    const found = configOptions?.find((option) => option.category === category);
    if (found?.type !== "select") return;
    const values = found.options.flatMap((it) => "options" in it ? it.options : it)
      .map(({ value }) => value);
    return { configId: found.id, current: found.currentValue, values };
  };
  const set = (configId: string, value: string) =>
    agent.request("session/set_config_option", { sessionId, configId, value });
  const models = selector("model");
  if (model && models) {
    const value = models.values.find((it) => it === model) ??
      models.values.find((it) => it.endsWith(`/${model}`));
    if (!value) {
      throw new UserError(`the agent has no model ${model}; it has ${models.values.join(", ")}`);
    }
    ({ configOptions } = await set(models.configId, value));
  } else if (model) {
    // The method that came before a session had options.
    await agent.request("session/set_model", { sessionId, modelId: model }).catch((error) => {
      if (error.code !== NO_SUCH_METHOD) throw error;
      throw new UserError("the agent cannot be told a model; choose it in [agent.acp].command");
    });
  }
  const levels = selector("thought_level");
  if (levels?.values.includes(effort)) await set(levels.configId, effort);
  return model ?? models?.current;
}

/** Joins the pieces of what the agent says into events, and keeps its account. */
class Updates {
  #open?: { kind: "text" | "thinking"; text: string };
  /** Unset until the prompt is sent: a session that is loaded first repeats all that was said. */
  #usage?: Usage;
  #usdBefore = 0;
  #tools = 0;
  /** How many tokens the conversation had when the agent last said. */
  #context = 0;

  constructor(private readonly report: Report) {}

  begin(model: string | undefined, usdBefore = 0): void {
    [this.#usage, this.#usdBefore] = [{ model }, usdBefore];
    this.report.totals = { usd: usdBefore };
  }

  read(update: acp.SessionUpdate): void {
    if (!this.#usage) return;
    switch (update.sessionUpdate) {
      case "agent_message_chunk":
      case "agent_thought_chunk": {
        const kind = update.sessionUpdate === "agent_message_chunk" ? "text" : "thinking";
        if (this.#open?.kind !== kind) this.flush();
        this.#open ??= { kind, text: "" };
        if (update.content.type === "text") this.#open.text += update.content.text;
        return;
      }
      case "tool_call": {
        this.flush();
        this.#tools++;
        return this.report.emit(toolEvent(update.kind, update.title));
      }
      case "usage_update": {
        this.#context = update.used;
        // The session's cost so far. An agent that knows no price says 0.
        const { amount = 0, currency } = update.cost ?? {};
        if (currency !== "USD" || amount <= 0) return;
        this.report.totals = { usd: amount };
        return this.#count({ usd: amount >= this.#usdBefore ? amount - this.#usdBefore : amount });
      }
    }
  }

  end({ usage, _meta }: acp.PromptResponse, agent = ""): void {
    this.flush();
    if (usage) {
      const [cache_read, cache_write] = [usage.cachedReadTokens ?? 0, usage.cachedWriteTokens ?? 0];
      // Every call sends the conversation again, so no more than its length is the last call alone,
      // and each tool may have needed another as large. opencode gives that, and not always a length.
      const prompt = usage.inputTokens + cache_read + cache_write;
      const estimated = this.#context ? prompt <= this.#context : /opencode/i.test(agent);
      const calls = estimated ? this.#tools + 1 : 1;
      return this.#count({
        input: calls * usage.inputTokens,
        output: calls * (usage.outputTokens + (usage.thoughtTokens ?? 0)),
        cache_read: calls * cache_read,
        cache_write: calls * cache_write,
        estimated,
      });
    }
    // Where Gemini CLI puts it.
    const [input, output] = ["input", "output"]
      .map((kind) => amountAt(_meta as Json, `quota.token_count.${kind}_tokens`));
    const [used] = listAt(_meta as Json, "quota.model_usage");
    if (input) this.#count({ input, output, model: this.#usage?.model ?? textAt(used, "model") });
  }

  flush(): void {
    const said = this.#open;
    this.#open = undefined;
    if (!said?.text) return;
    if (said.kind === "text") this.report.text = said.text;
    this.report.emit(said);
  }

  #count(usage: Usage): void {
    this.report.usage.set("turn", Object.assign(this.#usage!, usage));
    this.report.tally();
  }
}

function sessionFailure(error: unknown): Failure {
  if (error instanceof UserError) return { ending: "fatal", message: error.message };
  const { code, data } = error instanceof acp.RequestError ? error : { code: 0, data: undefined };
  const message = [messageOf(error), data && JSON.stringify(data)].filter(Boolean).join(": ");
  if (code !== NEEDS_LOGIN) return classify(message, "transport");
  const fix = "log in to the agent, and name its login in [agent.acp].settings";
  return { ending: "fatal", message: `${message}; ${fix}` };
}
