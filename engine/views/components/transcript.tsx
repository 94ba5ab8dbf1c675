import type { VNode } from "preact";
import type { AgentEvent } from "../../journal/agent_events.ts";
import { clip, printableLines } from "../../base/text/format.ts";
import { Omitted } from "./basics.tsx";

const SHOWN = 500;
const ENTRY_LENGTH = 4000;

/** What an agent said and did. Of a long transcript it shows the end. */
export function Transcript(
  { events }: { events: AgentEvent[] },
): VNode {
  const entries = readableEntries(events);
  return (
    <>
      <Omitted count={entries.length - SHOWN} what="entries, before these," />
      <ol class="transcript" tabIndex={0}>
        {entries.slice(-SHOWN).map(({ kind, who, text }, at) => (
          <li key={at} data-kind={kind}>
            <span class="muted">{who}</span>
            <span>{printableLines(clip(text, ENTRY_LENGTH))}</span>
          </li>
        ))}
      </ol>
    </>
  );
}

/** The events that a person would read. */
export function readableEntries(
  events: AgentEvent[],
): { kind: string; who: string; text: string }[] {
  let said = "";
  return events.flatMap((event) => {
    const [who, text] = describe(event) ?? [];
    // A harness repeats its last words as the result.
    if (!who || (event.kind === "result" && (!text || text === said))) return [];
    said = String(text ?? "");
    return { kind: event.kind, who, text: said };
  });
}

function describe(event: AgentEvent): [who: string, text?: string] | undefined {
  switch (event.kind) {
    case "init":
      return ["started", [event.harness, event.model].filter(Boolean).join(", ")];
    case "tool":
      return [event.name, event.summary];
    case "text":
    case "result":
      return ["agent", event.text];
    case "thinking":
      return ["thinking", event.text];
    case "raw":
      return ["output", event.text];
    case "log":
      return ["crucible", event.text];
    case "retry":
    case "error":
      return [event.kind, event.message];
    case "exit":
      return ["exit", `code ${event.code}`];
  }
}
