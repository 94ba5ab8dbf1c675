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
/** At any depth, if they hold an id of Git's, in which a secret such as "1234" turns up by chance. */
const IDS = ["commit", "tree", "merged", "kept_snap"];
const ID = /^([0-9a-f]{40}|[0-9a-f]{64})$/;

export function masked(event: JournalEvent, redact: (text: string) => string): JournalEvent {
  const { event: agentEvent, row } = event as { event?: unknown; row?: unknown };
  const spared: Record<string, unknown> = {};
  const line = JSON.stringify(event, function (this: unknown, key, value) {
    if (this === event && STRUCTURAL.has(key) && value !== undefined) {
      spared[key] = value;
      return null;
    }
    const isTag = (this === agentEvent || this === row) && TAGS.includes(key);
    if (typeof value !== "string" || isTag) return value;
    const text = redact(value);
    // An id that shares nothing with what is left of it is the secret itself.
    const isId = IDS.includes(key) && ID.test(value) &&
      (text[0] === value[0] || text.at(-1) === value.at(-1));
    return isId ? value : text;
  });
  return { ...parseJson(line) as object, ...spared } as JournalEvent;
}
