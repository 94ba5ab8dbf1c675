// The conversations of sessions and repairs. A model keeps none, so each turn's is a file, and a
// turn that runs again after a crash starts from the same one.

import { join } from "node:path";
import { tryParseJson } from "../../../../dsl/json.ts";
import { replaceFile, textAt } from "../../workspace/files.ts";
import type { Conversation } from "../sessions.ts";
import type { AgentContext } from "../types.ts";
import type { Said } from "./call.ts";

export function recall(context: AgentContext, conversation?: Conversation): Said[] {
  if (conversation?.harness !== "api") return [];
  const said = tryParseJson(textAt(historyFile(context, conversation.id)) ?? "");
  return Array.isArray(said) ? said as unknown as Said[] : [];
}

export function remember(context: AgentContext, messages: Said[], dir: string): Conversation {
  const id = crypto.randomUUID();
  const masked = messages.map((it) => ({ ...it, text: context.processes.redact(it.text) }));
  replaceFile(historyFile(context, id), JSON.stringify(masked));
  return { harness: "api", id, key: id, dir };
}

function historyFile({ stateDir }: AgentContext, id: string): string {
  return join(stateDir, "agent-state", "api", `${encodeURIComponent(id)}.json`);
}
