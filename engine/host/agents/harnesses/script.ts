// `agent_cmd`: a script in place of a model. It may print the journal's own agent events.

import { join } from "node:path";
import type { JsonObject } from "../../../../dsl/json.ts";
import { amountAt, textAt } from "../../../../dsl/json_paths.ts";
import { fitsInVariable, SHELL } from "../../../base/process/mod.ts";
import { classify } from "../failure.ts";
import { TOKEN_KINDS } from "../pricing.ts";
import { mcpConfig, toolEvent } from "./support.ts";
import type { Harness, Report } from "./types.ts";

export const script: Harness = {
  name: "command",

  launch({ request, agent, turnDir, resume, id, servers }) {
    const { prompt, session, follow } = request;
    const broker = servers.find(({ name }) => agent.broker.enabled && name === agent.broker.name);
    return {
      argv: [SHELL, "-c", agent.agent_cmd ?? ""],
      files: { "prompt.md": prompt, ...servers.length > 0 && { "mcp.json": mcpConfig(servers) } },
      env: {
        CRUCIBLE_PROMPT_FILE: join(turnDir, "prompt.md"),
        ...fitsInVariable(prompt) && { CRUCIBLE_PROMPT: prompt },
        ...request.harness && { CRUCIBLE_HARNESS: request.harness },
        ...request.model && { CRUCIBLE_MODEL: request.model },
        ...request.effort && { CRUCIBLE_EFFORT: request.effort },
        ...(session || follow) && {
          CRUCIBLE_AGENT_SESSION: session?.name ?? request.task,
          CRUCIBLE_AGENT_SESSION_ID: id,
          CRUCIBLE_AGENT_SESSION_ACTION: resume ? "resume" : "start",
        },
        ...servers.length > 0 && { CRUCIBLE_MCP_CONFIG: join(turnDir, "mcp.json") },
        ...broker && { BROKER_URL: broker.url, BROKER_TOKEN: broker.token },
      },
    };
  },

  decode(line, report) {
    const { kind } = line;
    const text = textAt(line, "text") ?? textAt(line, "delta") ?? textAt(line, "message") ?? "";
    switch (kind) {
      case "tokens":
        return readUsage(line, report);
      case "result": {
        readUsage(line, report);
        report.finished = true;
        report.text = text || (textAt(line, "result") ?? report.text);
        const subtype = textAt(line, "subtype") ?? "success";
        if (subtype === "success" && line.is_error !== true) return;
        report.failure ??= classify(textAt(line, "error") ?? (report.text || subtype), "error");
        return;
      }
      case "error": {
        const message = [textAt(line, "error_type"), text].filter(Boolean).join(": ");
        report.failure = classify(message || "the agent reported an error", "error");
        return;
      }
      case "text":
        report.text = text;
        return report.emit({ kind, text });
      case "thinking":
      case "log":
      case "raw":
        return report.emit({ kind, text });
      case "tool":
        return report.emit(toolEvent(textAt(line, "name"), line.summary ?? line.input));
      case "retry":
        return report.emit({ kind, attempt: amountAt(line, "attempt"), message: text });
      case "init":
        return report.emit({ kind, model: textAt(line, "model") });
      case "meta":
      case "gate":
      case "otel_summary":
        return report.emit({ ...line, kind });
      default:
        return false;
    }
  },
};

/** Each event gives the turn's totals so far. A field that it leaves out stands as it was. */
function readUsage(line: JsonObject, report: Report): void {
  const usage = { ...report.usage.get("turn") };
  for (const kind of TOKEN_KINDS) usage[kind] = amountAt(line, kind) ?? usage[kind];
  usage.model = textAt(line, "model") ?? usage.model;
  usage.usd = amountAt(line, "cost_usd") || usage.usd;
  report.usage.set("turn", usage);
}
