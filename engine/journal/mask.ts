// Masks secrets in an event. A weak secret such as "test" or "pass" can also spell a task's name or
// a status, and the reducer must still read those, so what the engine or the pack wrote is spared.

import { parseJson } from "../../dsl/json.ts";
import type { JournalEvent } from "./events.ts";

/** An item's key is among them because it comes from an output, which was masked already. */
const STRUCTURAL = new Set([
  ...["kind", "lane", "run_id", "manifest", "workspace", "pack_digest", "capabilities", "phase"],
  ...["tasks", "result", "history_record", "task", "node", "key", "keys", "task_kind", "status"],
  ...["blocked", "ceiling", "transport", "files", "agent", "session", "action", "outcome"],
  ...["base", "commit", "tree", "draft", "rerun_of", "rerun_from", "reused", "reused_from"],
  ...[
    "edits",
    "commits",
    "handle",
    "questions",
    "evidence_digest",
    "expires_at",
    "run_name",
    "variant",
  ],
]);
/** In an event's own parts: an agent's event and a loop's row. */
const TAGS = ["kind", "decision"];

export function masked(event: JournalEvent, redact: (text: string) => string): JournalEvent {
  const { event: agentEvent, row } = event as { event?: unknown; row?: unknown };
  const spared: Record<string, unknown> = {};
  const line = JSON.stringify(event, function (this: unknown, key, value) {
    if (this === event && STRUCTURAL.has(key) && value !== undefined) {
      spared[key] = value;
      return null;
    }
    const isTag = (this === agentEvent || this === row) && TAGS.includes(key);
    return typeof value === "string" && !isTag ? redact(value) : value;
  });
  return { ...parseJson(line) as object, ...spared } as JournalEvent;
}
